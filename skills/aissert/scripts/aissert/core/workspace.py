"""What an agent under test is given, and what is looked at when it is done."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from .session import SessionSpec
from .skill import Skill

FREE_TOOLS = ("Read", "Write", "Edit", "Glob", "Grep", "Skill", "Agent")  # need no grant


@dataclass(frozen=True)
class AgentConfig:
    """`files` are laid in the workspace. `mcp` maps a server's name to its checked settings.

    The `setup` commands then run there. `setup_files` has a hash of each of the suite's files that
    they name, so that an edited script makes another case. `server_files` has the same for the
    scripts of the servers. It is no part of `to_json`, so that older recordings keep their hashes.
    """

    tools: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    max_turns: int | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    mcp: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    setup: tuple[tuple[str, ...], ...] = ()
    setup_files: Mapping[str, str] = field(default_factory=dict)
    server_files: Mapping[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """Hashed and stored, so a key at its default is left out."""
        keys = {
            "tools": self.tools,
            "env": dict(self.env),
            "max_turns": self.max_turns,
            "files": [
                {"path": path, **_content(data)} for path, data in sorted(self.files.items())
            ],
            "mcp": dict(self.mcp),
            "setup": self.setup,
            "setup_files": dict(self.setup_files),
        }
        return {key: value for key, value in keys.items() if value}


@lru_cache(maxsize=32)  # many items may share one large file
def _content(data: bytes) -> dict[str, str]:
    with suppress(UnicodeDecodeError):
        return {"content": data.decode("utf-8")}
    return {"base64": base64.b64encode(data).decode("ascii")}


@dataclass(frozen=True)
class CaptureSpec:
    """The files to record and the commands to run in the workspace, after the agent.

    `texts` are those of the files whose content is needed. `by_turn` pairs each command with the
    turn of a conversation that it is to run after, or with 0 for the end.
    """

    files: tuple[str, ...] = ()
    commands: tuple[tuple[str, ...], ...] = ()
    texts: tuple[str, ...] = ()
    by_turn: tuple[tuple[int, tuple[str, ...]], ...] = ()


@dataclass(frozen=True)
class Workspace:
    """`hidden` files and folders are kept from the agent. `suite` is what `${SUITE}` stands for.

    `oracle_files` are the hashes of the suite's files that the capture's commands run.
    For a trial of several turns, `conversation` is a hash of what the user may say.
    """

    skill: Skill | None
    agent_config: AgentConfig
    hidden: tuple[Path, ...]
    capture: CaptureSpec = CaptureSpec()
    suite: Path | None = None
    session: SessionSpec | None = None
    oracle_files: Mapping[str, str] = field(default_factory=dict)
    conversation: str = ""

    @property
    def skills(self) -> tuple[Skill, ...]:
        """The one that is invoked, and those that are only loaded."""
        return tuple(filter(None, (self.skill, *(self.session.loaded if self.session else ()))))

    def as_first_hashed(self) -> Workspace:
        """With the hashes that the first release gave its skills. It gave servers none."""
        session = self.session and replace(
            self.session,
            offered=tuple(skill.as_first_hashed for skill in self.session.offered),
            sought=self.session.sought and self.session.sought.as_first_hashed,
        )
        skill, config = self.skill and self.skill.as_first_hashed, self.agent_config
        return replace(
            self, skill=skill, session=session, agent_config=replace(config, server_files={})
        )
