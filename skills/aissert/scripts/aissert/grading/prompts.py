"""Renders jobs. The instructions themselves are the files in `agents/`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.bundle import bundled
from ..core.digest import digest
from ..core.errors import AissertError
from ..core.request import AGENTS, EXTRACTOR, PRECISION, RECALL, TARGET
from ..core.skill import Skill
from ..formats import frontmatter
from ..formats.text import read_text
from .replies import SCHEMAS

JUDGING_ROLES = (EXTRACTOR, PRECISION, RECALL)
_OPENINGS = {
    EXTRACTOR: "Split this output into atomic facts.",
    PRECISION: "Say whether the text supports each of the facts.",
    RECALL: "Say whether the text covers each of the facts.",
}
# A host expands "@file" and "$skill", and "<" could close the fence. JSON can spell each otherwise.
_INERT = str.maketrans({character: f"\\u{ord(character):04x}" for character in "@$<"})
_REFERENCE_TYPES = {".md", ".markdown", ".txt", ".rst", ".json", ".yaml", ".yml", ".csv", ".tsv"}
_NOT_REFERENCES = {"scripts", "evals", "tests"}


@dataclass(frozen=True)
class Prompt:
    """`hash` covers the system text, the frame around the data, and the reply's schema."""

    system: str
    hash: str


def judging_prompts() -> dict[str, Prompt]:
    prompts = {}
    for role in JUDGING_ROLES:
        system = frontmatter.split(read_text(bundled(f"agents/{AGENTS[role]}.md")))[1].strip()
        frame = render(role, {"sample": "@$<\u00e9\n"})
        prompts[role] = Prompt(system, digest(system, frame, SCHEMAS[role]))
    return prompts


def prompts_hash(prompts: Mapping[str, Prompt]) -> str:
    return digest({role: prompts[role].hash for role in JUDGING_ROLES})


def target_prompt(skill: Skill) -> Prompt:
    """SKILL.md and its text references, for backends that cannot mount a folder."""
    folder = skill.entry.parent
    texts = {"SKILL.md": read_text(skill.entry)}
    for path in (skill.root / name for name in skill.files):
        if path.is_relative_to(folder) and _is_reference(path.relative_to(folder)):
            with suppress(AissertError):  # not text, whatever its name
                texts[path.relative_to(folder).as_posix()] = read_text(path)
    system = "\n\n".join(
        f'<file name="{name}">\n{text.strip()}\n</file>' for name, text in texts.items()
    )
    return Prompt(system, digest(system, skill.hash))


def _is_reference(path: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.parts)
    apart = path.parts[0] in _NOT_REFERENCES or path.name == "SKILL.md"
    return path.suffix.lower() in _REFERENCE_TYPES and not (hidden or apart)


def render(role: str, payload: Mapping[str, Any]) -> str:
    if role == TARGET:
        return str(payload["input"])
    return f"{_OPENINGS[role]}\n<data>\n{escape_json(payload)}\n</data>"


def with_reason(prompt: str, reason: str) -> str:
    return (
        f"{prompt}\nYour last reply was refused: {escape_json(reason)}\nGive the whole reply again."
    )


def escape_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).translate(_INERT)
