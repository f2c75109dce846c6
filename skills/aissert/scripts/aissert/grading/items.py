"""A case, as graders see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..checks.oracles import capture_of
from ..checks.vocabulary import Check
from ..core.digest import digest
from ..core.workspace import AgentConfig, CaptureSpec


@dataclass(frozen=True)
class Fact:
    id: str
    text: str
    required: bool = False

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "text": self.text, **({"required": True} if self.required else {})}


@dataclass(frozen=True)
class Item:
    """An input and what is expected of it. `answer` and `context` serve only to draft facts."""

    id: str
    snapshot: str
    facts: tuple[Fact, ...]
    weights: Mapping[str, Fraction]
    agent_config: AgentConfig
    forbidden: tuple[Fact, ...] = ()
    criteria: tuple[Fact, ...] = ()
    checks: tuple[Check, ...] = ()
    oracles: tuple[Check, ...] = ()
    output_file: str = ""
    tags: tuple[str, ...] = ()
    reviewed: bool = True
    answer: str = ""
    context: tuple[str, ...] = ()

    @property
    def judged(self) -> tuple[Fact, ...]:
        """All that the recall judge looks for. It is not told which of them are unwanted."""
        return (*self.facts, *self.criteria, *self.forbidden)

    @property
    def is_empty(self) -> bool:
        return not (self.judged or self.checks or self.oracles)

    @property
    def capture(self) -> CaptureSpec:
        return capture_of((*self.checks, *self.oracles), self.output_file)

    def hash(self, grounding: str) -> str:
        return digest(self._scored() | self.agent_config.to_json(), grounding)

    def to_json(self) -> dict[str, Any]:
        """As a run stores it for scoring. Its tools and files are stored with its requests."""
        labels: dict[str, Any] = {"tags": self.tags} if self.tags else {}
        return self._scored() | labels | ({} if self.reviewed else {"reviewed": False})

    def _scored(self) -> dict[str, Any]:
        """A key at its default is left out, so new keys move no hash."""
        optional = {
            "weights": dict(self.weights),
            "forbidden": [fact.to_json() for fact in self.forbidden],
            "criteria": [fact.to_json() for fact in self.criteria],
            "checks": [check.to_json() for check in self.checks],
            "oracles": [oracle.to_json() for oracle in self.oracles],
            "output_file": self.output_file,
        }
        return {
            "id": self.id,
            "input": {"snapshot": self.snapshot},
            "reference": {"reference_facts": [fact.to_json() for fact in self.facts]},
            **{key: value for key, value in optional.items() if value},
        }
