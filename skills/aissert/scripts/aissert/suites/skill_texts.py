"""A skill's files as text, for a model that cannot open its folder."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown
from ..core.skill import Skill
from ..formats.documents import ReaderMissing, is_document, text_of
from ..formats.text import read_text

_FILE = re.compile(r'<file name="([^\n]*)">\n(.*?)\n</file>(?=\n\n<file name="|\Z)', re.DOTALL)
_REFERENCE_TYPES = {".md", ".markdown", ".txt", ".rst", ".json", ".yaml", ".yml", ".csv", ".tsv"}
_CASES = ("evals", "tests")  # may hold the answers


def texts_of(
    skill: Skill, wanted: Callable[[Path], bool] = lambda _: True, as_source: bool = False
) -> dict[str, str]:
    """Every text file in the skill's own folder, by its path there. SKILL.md is first.

    A source must be whole, or true claims would count as unsupported, so it needs every reader.
    """
    folder = skill.entry.parent
    texts = {"SKILL.md": read_text(skill.entry)}
    paths = (skill.root / name for name in skill.files)
    for path in (path.relative_to(folder) for path in paths if path.is_relative_to(folder)):
        hidden = any(part.startswith(".") for part in path.parts)
        if wanted(path) and not (hidden or path.parts[0] in _CASES):
            try:
                texts[path.as_posix()] = _text(folder / path)
            except AissertError as error:  # not text, whatever its name
                if as_source and isinstance(error, ReaderMissing):
                    raise AissertError(f"{shown((folder / path).parent)}: {error}") from None
    return texts


def target_system(skill: Skill) -> str:
    """SKILL.md and its references, for backends that cannot mount a folder."""
    texts = texts_of(skill, _is_reference).items()
    return "\n\n".join(f'<file name="{name}">\n{text.strip()}\n</file>' for name, text in texts)


def files_in(system: str) -> dict[str, str]:
    """The texts that `target_system` joined."""
    return {name: f"{text}\n" for name, text in _FILE.findall(system)}


def _text(path: Path) -> str:
    return text_of(path.read_bytes(), path.name) if is_document(path.name) else read_text(path)


def _is_reference(path: Path) -> bool:
    apart = path.parts[0] == "scripts" or path.name == "SKILL.md"
    return path.suffix.lower() in _REFERENCE_TYPES and not apart
