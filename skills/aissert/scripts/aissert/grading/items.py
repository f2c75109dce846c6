"""A case, as graders see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ..checks.oracles import capture_of
from ..checks.vocabulary import Check
from ..core.digest import digest
from ..core.workspace import AgentConfig, CaptureSpec

INPUT, REFERENCE, CONTEXT, SKILL, TOOLS = SOURCES = (
    "input",
    "reference",
    "context",
    "skill",
    "tools",
)
FINAL, ALL_MESSAGES = OUTPUTS = ("final", "all")


@dataclass(frozen=True)
class Grounding:
    """What a claim may rest on. Unless `every_item`, only items with facts have claims judged."""

    sources: tuple[str, ...] = (INPUT, REFERENCE)
    every_item: bool = False

    @property
    def name(self) -> str:
        return "+".join(self.sources)

    def to_json(self) -> str | list[str]:
        return list(self.sources) if self.every_item else self.name


@dataclass(frozen=True)
class Fact:
    id: str
    text: str
    required: bool = False
    turn: int = 0

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value}


@dataclass(frozen=True)
class SimulatedUser:
    """What the user wants, and the facts that they tell if asked. `needed` must be asked for."""

    goal: str
    knows: tuple[Fact, ...]
    needed: tuple[str, ...]
    max_replies: int

    def to_json(self) -> dict[str, Any]:
        knows = [{**fact.to_json(), "needed": fact.id in self.needed} for fact in self.knows]
        return {"goal": self.goal, "knows": knows, "max_replies": self.max_replies}


@dataclass(frozen=True)
class Item:
    """An input and what is expected of it. `answer` serves only to draft facts."""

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
    grounding: Grounding = Grounding()
    output: str = FINAL
    output_files: tuple[str, ...] = ()
    split: str = ""
    turns: tuple[str, ...] = ()
    user: SimulatedUser | None = None

    @property
    def conversation(self) -> str:
        """A hash of what the user may say after the input, or nothing if that is all."""
        user = self.user and replace(self.user, needed=()).to_json()
        return digest(self.turns, user)[:16] if self.turns or user else ""

    @property
    def most_turns(self) -> int:
        return 1 + (self.user.max_replies if self.user else len(self.turns))

    @property
    def judged(self) -> tuple[Fact, ...]:
        """All that a judge looks for."""
        return (*self.facts, *self.criteria, *self.forbidden)

    @property
    def has_claims_judged(self) -> bool:
        return bool(self.facts) or self.grounding.every_item

    @property
    def output_patterns(self) -> tuple[str, ...]:
        """The paths and globs of the files whose text is the output."""
        return tuple(filter(None, (self.output_file, *self.output_files)))

    @property
    def is_empty(self) -> bool:
        if self.user and self.user.needed:
            return False
        return not (self.judged or self.checks or self.oracles or self.has_claims_judged)

    @property
    def capture(self) -> CaptureSpec:
        return capture_of((*self.checks, *self.oracles), *self.output_patterns)

    @property
    def hash(self) -> str:
        """The same in every schema, for an item that is judged the same."""
        unasked = ["claims"] if self.has_claims_judged and not self.facts else []
        return digest(self._scored() | self.agent_config.to_json(), self.grounding.name, *unasked)

    def to_json(self) -> dict[str, Any]:
        """As a run stores it for scoring. Its tools and files are stored with its requests."""
        labels = {
            key: value for key, value in (("tags", self.tags), ("split", self.split)) if value
        }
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
            "turns": list(self.turns),
            "user": self.user and self.user.to_json(),
            "output_files": list(self.output_files),
            "output": "" if self.output == FINAL else self.output,
        }
        context = {"context": list(self.context)} if CONTEXT in self.grounding.sources else {}
        return {
            "id": self.id,
            "input": {"snapshot": self.snapshot},
            "reference": {"reference_facts": [fact.to_json() for fact in self.facts], **context},
            **{key: value for key, value in optional.items() if value},
        }
