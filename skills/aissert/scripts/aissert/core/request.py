"""One question for a model, and its answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .evidence import Evidence
from .workspace import Workspace

TARGET = "target"
EXTRACTOR = "extractor"
PRECISION = "precision"
RECALL = "recall"
DECISION = "decision"
ORACLE = "oracle"  # runs commands in a trial's workspace, and calls no model

UNDER_TEST = (TARGET, DECISION)  # the roles whose replies are scored; the others judge

AGENTS = {
    TARGET: "skill-runner",
    DECISION: "skill-runner",
    EXTRACTOR: "fact-extractor",
    PRECISION: "judge-precision",
    RECALL: "judge-recall",
}


@dataclass(frozen=True)
class ModelRef:
    """Who is asked. `address` is a hash of the command or URL, since either may hold a key."""

    backend: str
    address: str = ""
    model: str = ""


@dataclass(frozen=True)
class Slot:
    """A job's place in a run. The canary's lines have iteration 0, and may be repeated.

    For an item, repeat 1 is its run without the skill.
    """

    case: str
    iteration: int
    role: str
    repeat: int = 0

    def __str__(self) -> str:
        if self.iteration == 0:
            return f"canary line {self.case}"
        return f"{self.case} #{self.iteration}, {self.role}"


@dataclass(frozen=True)
class TrialRef:
    """The trial that an oracle's request is about: its target's key, and what that left."""

    key: str
    evidence: Evidence


@dataclass(frozen=True)
class Request:
    """`key` hashes all that decides the reply, so an equal key is never asked twice.

    `exact_schema` is `schema` narrowed to this job's ids, for servers that constrain decoding.
    """

    slot: Slot
    key: str
    system: str
    prompt: str
    schema: Mapping[str, Any] | None
    payload: Mapping[str, Any]
    workspace: Workspace | None = None
    exact_schema: Mapping[str, Any] | None = None
    model: ModelRef = ModelRef("")
    trial: TrialRef | None = None

    @property
    def role(self) -> str:
        return self.slot.role

    @property
    def id(self) -> str:
        return f"{self.role}-{self.key[:12]}"

    def public(self) -> dict[str, Any]:
        """The job as the `command` and `host` backends hand it out."""
        return {
            "id": self.id,
            "role": self.role,
            "system": self.system,
            "prompt": self.prompt,
            "schema": self.schema,
            "payload": self.payload,
        }


@dataclass(frozen=True)
class Usage:
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


@dataclass(frozen=True)
class Reply:
    """`model` is the one that really answered, where the backend can tell.

    `notes` become warnings of every result that rests on this reply. A reply that was made
    before the call, as a relayed one is, has no latency.
    """

    text: str
    model: str | None = None
    usage: Usage = Usage()
    notes: tuple[str, ...] = ()
    is_timed: bool = True
    evidence: Evidence | None = None
