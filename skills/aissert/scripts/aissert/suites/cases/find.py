"""Where a skill keeps its own cases. Finding them reads no case, and imports no reader."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import AissertError
from ...formats.jsonfile import read_json
from ...formats.text import is_litter

if TYPE_CHECKING:
    from .source import CaseSource

EVALS, EVALS_FILE = "evals", "evals.json"
CASE_FILES = ("prompt.md", "case.yaml")
_NOT_CASES = ("results", "mocks")


def case_source(skill_folder: Path) -> Path | None:
    """The file or folder that `eval` and `trigger` read for this skill.

    A plugin's `evals/` is shared by its skills, and may hold no case for this one.
    """
    return next(case_sources(skill_folder), None)


def case_sources(skill_folder: Path) -> Iterator[Path]:
    """Every place that holds cases for the skill, the one that is run first."""
    for root in filter(None, (skill_folder, plugin_root(skill_folder))):
        folder = evals_folder(root)
        if root is skill_folder:
            files = [root / EVALS / EVALS_FILE, root / EVALS_FILE]
        else:
            files = [folder / skill_folder.resolve().name / EVALS_FILE]
        yield from filter(Path.is_file, files)
        if any(_cases_below(folder)):
            yield folder


def has_eval_cases(skill_folder: Path) -> bool:
    """Whether it has a case for `eval`. A broken file counts, so that a run tells of it."""
    try:
        source = _read(skill_folder)
    except AissertError:
        return True
    return bool(source and source.for_eval)


def has_trigger_cases(skill_folder: Path) -> bool:
    """Whether one of its cases says that the skill is to fire, or is not."""
    try:
        source = _read(skill_folder)
    except AissertError:
        return False
    return bool(source and any(draft.fires is not None for draft in source.drafts))


def _read(skill_folder: Path) -> CaseSource | None:
    from ...formats.fields import Diagnostics
    from .source import read_source

    path = case_source(skill_folder)
    return read_source(path, Diagnostics(), skill=skill_folder) if path else None


def plugin_root(skill_folder: Path) -> Path | None:
    """The folder whose skills/ holds this skill."""
    above = skill_folder.resolve().parent
    return above.parent if above.name == "skills" else None


def evals_folder(root: Path) -> Path:
    """A plugin's evals/, or the folder that its manifest names as `experimental.evals`."""
    manifest = root / ".claude-plugin" / "plugin.json"
    value = read_json(manifest) if manifest.is_file() else None
    for key in ("experimental", "evals"):
        value = value.get(key) if isinstance(value, dict) else None
    named = root / value if isinstance(value, str) else root
    return named if root.resolve() in named.resolve().parents else root / EVALS


def case_folders(path: Path) -> list[Path]:
    """The cases of `claude plugin eval` at a plugin, its evals/, a case's folder or its file."""
    if path.name in CASE_FILES and path.is_file():
        return [path.parent]
    folder = evals_folder(path)
    return list(_cases_below(folder if folder.is_dir() else path))


def _cases_below(start: Path) -> Iterator[Path]:
    for name, folders, files in os.walk(start):
        if name == str(start):
            apart = (*_NOT_CASES, "files") if EVALS_FILE in files else _NOT_CASES
            folders[:] = [folder for folder in folders if folder not in apart]
        if not set(files).isdisjoint(CASE_FILES) or _has_lost_its_prompt(name, folders, start):
            folders.clear()
            yield Path(name)
        folders[:] = sorted(filter(is_searched, folders))


def _has_lost_its_prompt(name: str, folders: list[str], start: Path) -> bool:
    is_alone = folders == ["graders"] and name != str(start)
    return is_alone and any(Path(name, "graders").glob("*.md"))


def is_searched(name: str) -> bool:
    return not (name.startswith(".") or is_litter(name) or name == "node_modules")
