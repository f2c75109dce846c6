"""Where a skill keeps its own cases. Finding them reads no case, and imports no reader."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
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
        if any(cases_below(folder)):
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


def suite_at(path: Path) -> Path | None:
    """The folder of `claude plugin eval` cases that `path` is, or has as its evals/, if any.

    `path` may also be one case's folder, or its file.
    """
    if path.name in CASE_FILES and path.is_file():
        return path.parent
    folder = evals_folder(path)
    folder = folder if folder.is_dir() else path
    return folder if any(cases_below(folder)) else None


def cases_below(start: Path, apart: Collection[str] = ()) -> Iterator[str]:
    """The path of each case's folder, except those under a folder whose name is `apart`."""
    waiting = [top := str(start)] if start.is_dir() else []
    while waiting:
        with os.scandir(folder := waiting.pop()) as found:
            entries = {entry.name: entry for entry in found if is_searched(entry.name)}
        has_only_graders = [*entries] == ["graders"] and any(Path(folder).glob("graders/*.md"))
        if entries.keys() & CASE_FILES or (has_only_graders and folder != top):
            yield folder
            continue
        others = (*_NOT_CASES, "files") if EVALS_FILE in entries else _NOT_CASES
        names = entries.keys() - apart - set(others if folder == top else ())
        inner = (entries[name] for name in sorted(names, reverse=True))
        waiting += (entry.path for entry in inner if entry.is_dir(follow_symlinks=False))


def is_searched(name: str) -> bool:
    return not (name.startswith(".") or is_litter(name) or name == "node_modules")
