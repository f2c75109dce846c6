"""An agent's run that is watched as it goes: a denial or a turn limit is recorded, not retried."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .skill import Skill

CALL, SAY, FAIL, CANCEL = "call", "say", "fail", "cancel"


@dataclass(frozen=True)
class Step:
    """One turn of a scripted model, in terms of no one host.

    `action` is read, write, run, call, say, fail or cancel. `target` is the path, command or tool,
    and `text` the content or message. The model must have just been shown the pattern `sees`.
    """

    action: str
    target: str = ""
    text: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    status: int = 200
    sees: str = ""


@dataclass(frozen=True)
class FixtureResponse:
    """What a fixture command does on one of its runs."""

    code: int = 0
    stdout: str = ""
    stderr: str = ""
    writes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SessionSpec:
    """With no `script` the model is a real one. A command's last response repeats.

    `offered` skills and plugins are loaded and not invoked. So is `sought`, and the agent is
    stopped as soon as it picks that. With `describe`, Codex shows the model their descriptions.
    """

    host: str
    script: tuple[Step, ...] = ()
    commands: Mapping[str, tuple[FixtureResponse, ...]] = field(default_factory=dict)
    offered: tuple[Skill, ...] = ()
    sought: Skill | None = None
    describe: bool = False

    @property
    def loaded(self) -> tuple[Skill, ...]:
        return (self.sought, *self.offered) if self.sought else self.offered
