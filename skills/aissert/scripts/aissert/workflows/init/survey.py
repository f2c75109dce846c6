"""Finds what a repository has to test."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import AissertError
from ...formats.fields import Diagnostics
from ...formats.text import is_litter
from ...runs.folder import RUNS, is_run
from ...suites.cases.find import EVALS
from ...suites.file_tree import is_golden_set
from ...suites.golden.load import find_target, load_golden
from ...suites.marketplace import MARKETPLACES
from ...suites.verify.package import ENTRY, is_plugin
from ...suites.verify.suite import FILE as VERIFY_FILE
from ..ci.changes import git_says
from ..ci.globs import FOR_EVAL, FOR_TRIGGER, is_set

_NOT_SEARCHED = {RUNS, "node_modules", "__pycache__", "fixtures", "__fixtures__", "testdata"}
_HOSTS_FOLDERS = {".claude", ".agents", ".codex", ".github", ".curated", ".experimental", ".system"}


@dataclass
class Survey:
    """Each list has folders. `verified` hold a verify.json."""

    root: Path
    skills: list[Path] = field(default_factory=list)
    plugins: list[Path] = field(default_factory=list)
    marketplaces: list[Path] = field(default_factory=list)
    sets: list[Path] = field(default_factory=list)
    verified: list[Path] = field(default_factory=list)
    with_cases: list[Path] = field(default_factory=list)
    with_triggers: list[Path] = field(default_factory=list)
    untested: list[Path] = field(default_factory=list)


def survey(root: Path) -> Survey:
    found = Survey(root)
    for folder, names in _folders(root):
        for listed, fits in (
            (found.skills, any(name.lower() == ENTRY.lower() for name in names)),
            (found.plugins, is_plugin(folder)),
            (found.marketplaces, _is_marketplace(folder)),
            (found.sets, is_set(folder) and is_golden_set(folder)),
            (found.verified, VERIFY_FILE in names),
        ):
            listed += [folder] if fits else []
    found.skills = [skill for skill in found.skills if not _is_material(skill, found)]
    found.with_cases = [skill for skill in found.skills if FOR_EVAL.fits(skill)]
    found.with_triggers = [skill for skill in found.skills if FOR_TRIGGER.fits(skill)]
    tested = {*found.with_cases, *found.with_triggers, *(_target(s, root) for s in found.sets)}
    found.untested = [skill for skill in found.skills if skill not in tested]
    return found


def _folders(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """With their files' names. What git ignores is left out, since a clone does not have it."""
    words = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    ignored = {root / name for name in git_says(root, *words).split("\0") if name}
    for name, below, files in os.walk(root):
        folder = Path(name)
        yield folder, files
        below[:] = sorted(
            n for n in below if folder / n not in ignored and _is_searched(folder / n)
        )


def _is_searched(folder: Path) -> bool:
    name = folder.name
    if is_litter(name) or not os.access(folder, os.R_OK | os.X_OK):
        return False
    if name.startswith("."):
        return name in _HOSTS_FOLDERS
    if name in _NOT_SEARCHED:
        return (folder / ENTRY).is_file()  # a skill may have any name
    return not (is_run(folder) or (folder / "pyvenv.cfg").exists())


def _is_marketplace(folder: Path) -> bool:
    return any((folder / name).is_file() for name in MARKETPLACES)


def _is_material(skill: Path, found: Survey) -> bool:
    """A SKILL.md among another skill's files or cases is a template or an input, and no skill."""
    parts = skill.relative_to(found.root).parts
    if EVALS in parts[:-1]:
        return True
    holders = {found.root, *found.plugins, *found.sets}
    return any(above not in holders and above in found.skills for above in skill.parents)


def _target(golden: Path, root: Path) -> Path | None:
    with suppress(AissertError):
        skill = find_target(load_golden(golden, Diagnostics()), None, None, root)
        return skill.entry.parent if skill else None
    return None
