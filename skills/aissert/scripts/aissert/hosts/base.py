"""What every host's adapter provides."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ..core.errors import AissertError
from ..core.request import RECALL, ModelRef, Reply, Request, Slot
from .table import HOSTS, Capabilities, capabilities_of

if TYPE_CHECKING:
    from .session import Session
    from .stage import Stage

PROBE = Request(
    Slot("probe", 0, RECALL), ModelRef(""), {}, "Reply with the word: ok", "Are you there?"
)


@dataclass(frozen=True)
class HostSettings:
    """What the options say about one host. `name` is that of its row in the table.

    `command` runs in `folder`. `key_variable` holds the key for the API at `url`.
    """

    name: str
    model: str = ""
    command: str = ""
    folder: Path = Path()
    url: str = ""
    key_variable: str = ""
    max_tokens: int | None = None
    run_folder: Path = Path()


class Host(ABC):
    """Answers the requests of one run, from several threads at once.

    A method raises `AttemptFailed` if another try may succeed, and `AissertError` if none can
    (no login, no quota), which stops the run.
    """

    def __init__(self, settings: HostSettings) -> None:
        self.settings = settings

    @property
    def capabilities(self) -> Capabilities:
        return capabilities_of(self.settings.name)

    @classmethod
    def check(cls, settings: HostSettings) -> None:
        """Raise if no real model can be asked with these settings. Runs before a folder is made."""
        return

    def model_name(self) -> str:
        """The real model that it will ask for, if it can tell. Calls no real model."""
        return self.settings.model

    @abstractmethod
    def complete(self, request: Request, timeout: float) -> Reply:
        """Answer a request that needs no workspace."""

    def open(self, stage: Stage) -> Session:
        """Begin a trial in the stage's workspace. A host with `workspace` overrides this."""
        raise AissertError(f"The {self.settings.name} backend has no workspace. Choose another.")

    def close(self) -> None:
        """End the calls in flight and free what they use. May be called twice."""
        return


class AgentHost(Host):
    """A host that is an installed program: one whose row has `agent`."""

    title: ClassVar[str]
    program_variable: ClassVar[str]  # names the program, if it is not on PATH

    @classmethod
    @abstractmethod
    def find_program(cls) -> str | None: ...

    @classmethod
    def require_program(cls, name: str) -> str:
        program = cls.find_program()
        if program is None:
            raise AissertError(
                f"{name}: not found. Install {cls.title}, "
                f"or set {cls.program_variable} to its program."
            )
        return os.path.abspath(program)

    @abstractmethod
    def describe_login(self) -> str:
        """How it would reach a real model. Raises if it could not. Calls no real model."""

    @abstractmethod
    def weaknesses(self) -> Sequence[str]:
        """How a judge's isolation would fall short. Calls no real model."""


def agent_adapter(name: str) -> type[AgentHost]:
    adapter = HOSTS[name].load()
    assert issubclass(adapter, AgentHost), f"{name} is no agent"
    return adapter
