"""What the judges and the target are told. The judges' system texts are the files in `agents/`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.bundle import bundled
from ..core.digest import digest
from ..core.errors import AissertError
from ..core.request import AGENTS, EXTRACTOR, PRECISION, RECALL, ModelRef, Request, Slot, framed
from ..core.skill import Skill
from ..formats import frontmatter
from ..formats.text import read_text
from .replies import SCHEMAS, exact_schema

JUDGING_ROLES = (EXTRACTOR, PRECISION, RECALL)
GROUNDINGS = ("input+reference", "reference")
_INSTRUCTIONS = {
    EXTRACTOR: "Split this output into atomic facts.",
    PRECISION: "Say whether the text supports each of the facts.",
    RECALL: "Say whether the text covers each of the facts.",
}
_REFERENCE_TYPES = {".md", ".markdown", ".txt", ".rst", ".json", ".yaml", ".yml", ".csv", ".tsv"}
_NOT_REFERENCES = {"scripts", "evals", "tests"}


@dataclass(frozen=True)
class Judges:
    """Who judges, under which system texts. `grounding` is what a claim may rest on."""

    model: ModelRef
    systems: Mapping[str, str]
    grounding: str = GROUNDINGS[0]

    def request(self, slot: Slot, payload: Mapping[str, Any]) -> Request:
        role = slot.role
        told = (self.systems[role], _INSTRUCTIONS[role], SCHEMAS[role])
        return Request(slot, self.model, payload, *told, exact_schema=exact_schema(role, payload))


def judge_systems() -> dict[str, str]:
    texts = {role: read_text(bundled(f"agents/{AGENTS[role]}.md")) for role in JUDGING_ROLES}
    return {role: frontmatter.split(text)[1].strip() for role, text in texts.items()}


def prompts_hash(systems: Mapping[str, str]) -> str:
    """Runs are compared only if it is equal. It covers system texts, frames and schemas."""
    frames = {role: framed(_INSTRUCTIONS[role], {"sample": "@$<\u00e9\n"}) for role in systems}
    return digest({role: digest(systems[role], frames[role], SCHEMAS[role]) for role in systems})


def target_system(skill: Skill) -> str:
    """SKILL.md and its text references, for backends that cannot mount a folder."""
    folder = skill.entry.parent
    texts = {"SKILL.md": read_text(skill.entry)}
    for path in (skill.root / name for name in skill.files):
        if path.is_relative_to(folder) and _is_reference(path.relative_to(folder)):
            with suppress(AissertError):  # not text, whatever its name
                texts[path.relative_to(folder).as_posix()] = read_text(path)
    return "\n\n".join(
        f'<file name="{name}">\n{text.strip()}\n</file>' for name, text in texts.items()
    )


def _is_reference(path: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.parts)
    apart = path.parts[0] in _NOT_REFERENCES or path.name == "SKILL.md"
    return path.suffix.lower() in _REFERENCE_TYPES and not (hidden or apart)
