"""What the judges are told. Their system texts are the files in `agents/`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.bundle import bundled
from ..core.digest import digest
from ..core.request import (
    AGENTS,
    CRITERIA_JUDGE,
    EXTRACTOR,
    PRECISION,
    RECALL,
    USER,
    ModelRef,
    Request,
    Slot,
    framed,
)
from ..core.secrets import HIDDEN
from ..formats import frontmatter
from ..formats.text import read_text
from .schemas import SCHEMAS, exact_schema
from .verdicts import BARRED

JUDGES = (EXTRACTOR, PRECISION, RECALL, CRITERIA_JUDGE, USER)
_INSTRUCTIONS = {
    EXTRACTOR: "Split this output into atomic facts.",
    PRECISION: "Say whether the text supports each of the facts.",
    RECALL: "Say whether the text covers each of the facts.",
    CRITERIA_JUDGE: "Say whether each of the facts is true of what the agent said and did.",
    USER: "Choose the user's next move.",
}
_ABOUT_TURNS = ' What is under "The user says" is not the agent\'s work, and cannot be quoted.'
_ABOUT_EARLIER = ' The text is one turn. "earlier" led up to it, and cannot be quoted.'
_ABOUT_KEYS = f" Where the text has {HIDDEN}, it had a real secret key, written out in full."


@dataclass(frozen=True)
class Judges:
    """Who judges, under which system texts. `skill` has the files that may ground a claim."""

    model: ModelRef
    systems: Mapping[str, str]
    skill: Mapping[str, str] = field(default_factory=dict)

    def request(self, slot: Slot, payload: Mapping[str, Any], **context: object) -> Request:
        """`context` is stored for scoring, and never shown to the judge."""
        judge = slot.judge
        remarks = {
            _ABOUT_KEYS: HIDDEN in payload.get("text", ""),
            _ABOUT_TURNS: judge == CRITERIA_JUDGE and BARRED in context,
            _ABOUT_EARLIER: "earlier" in payload,
        }
        instruction = _INSTRUCTIONS[judge] + "".join(text for text in remarks if remarks[text])
        told = (self.systems[judge], instruction, SCHEMAS[judge], context)
        return Request(slot, self.model, payload, *told, exact_schema=exact_schema(judge, payload))


def slot_of(judge: str, case: str, iteration: int, repeat: int = 0) -> Slot:
    """For a request to that judge which no grader makes."""
    if judge == CRITERIA_JUDGE:
        return Slot(case, iteration, RECALL, repeat, grader=judge)
    return Slot(case, iteration, judge, repeat)


def judge_systems() -> dict[str, str]:
    return {role: system_of(role) for role in JUDGES}


def system_of(role: str) -> str:
    return frontmatter.split(read_text(bundled(f"agents/{AGENTS[role]}.md")))[1].strip()


def prompts_hash(systems: Mapping[str, str]) -> str:
    """Runs are compared only if it is equal. It covers system texts, frames and schemas."""
    systems = {role: text for role, text in systems.items() if role != USER}  # who judges nothing
    frames = {role: framed(_INSTRUCTIONS[role], {"sample": "@$<\u00e9\n"}) for role in systems}
    return digest({role: digest(systems[role], frames[role], SCHEMAS[role]) for role in systems})
