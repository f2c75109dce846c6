"""Reads all the cases in the files and folders that `golden import` is given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...formats.fields import Diagnostics
from ...formats.records import SUFFIXES, Columns
from ...formats.text import files_in
from ...runs.folder import RUNS, is_run
from ...suites.cases.find import (
    CASE_FILES,
    EVALS_FILE,
    case_sources,
    evals_folder,
    is_searched,
    suite_at,
)
from ...suites.cases.owners import is_skill, owner_of, skills_beside
from ...suites.cases.settings import FILE
from ...suites.cases.source import CaseSource, read_source
from .places import is_set


def read_sources(
    paths: Sequence[Path], columns: Columns, has_target: bool, diagnostics: Diagnostics
) -> list[CaseSource]:
    """Each file once. A file that another one takes its cases from is not read by itself.

    Unless the import `has_target`, a plugin's cases are dealt out to its skills.
    """
    found: dict[tuple[Path, Path | None], tuple[CaseSource, Diagnostics]] = {}
    for given in paths:
        before, unread = len(found), dict[Path, str]()
        for path, skill in _places(given, has_target):
            own, problems = Diagnostics(), list[str]()
            with collecting(problems):
                source = read_source(path, own, columns, skill)
                found.setdefault(
                    (path.resolve(), source.skill_folder and source.skill_folder.resolve()),
                    (source, own),
                )
            if path == given or path.is_dir() or path.name == EVALS_FILE:
                diagnostics.errors += problems
            elif problems:
                unread[path.resolve()] = f"{problems[0]} The file is left out."
        read = {file.resolve() for source, _ in found.values() for file in source.files}
        diagnostics.warnings += (text for path, text in unread.items() if path not in read)
        if given.is_dir() and len(found) == before and not read and not diagnostics.errors:
            raise AissertError(
                f"{shown(given)}: holds no evals.json, no `claude plugin eval` case and no table "
                "of cases. For pairs of inputs and answers, run `golden draft`.",
                *unread.values(),
            )
    diagnostics.raise_errors()
    included = {file.resolve() for source, _ in found.values() for file in source.files[1:]}
    kept = [pair for (path, _), pair in found.items() if path not in included]
    diagnostics.warnings += dict.fromkeys(text for _, own in kept for text in own.warnings)
    if not (sources := [source for source, _ in kept if source.drafts]):
        raise AissertError(f"{shown(paths[0])}: holds no case for a skill.", *diagnostics.warnings)
    return sources


def _places(path: Path, has_target: bool) -> Iterator[tuple[Path, Path | None]]:
    """What may hold cases at or below `path`, each with its skill if that is plain."""
    folder = path.parent if path.name == "SKILL.md" else path
    if is_skill(folder) and (own := list(case_sources(folder))):
        yield from ((source, folder) for source in own)
    elif not folder.is_dir():
        yield path, None
    elif (
        (folder / EVALS_FILE).is_file()
        or any((folder / n).is_file() for n in CASE_FILES)
        or _is_evals(folder)
    ):
        yield from [(folder / EVALS_FILE, None)] if (folder / EVALS_FILE).is_file() else ()
        yield from _suite(folder, has_target)
    else:
        yield from ((file, None) for file in files_in(folder, SUFFIXES) if file.name != FILE)
        for inner in sorted(folder.iterdir()):
            if inner.is_dir() and is_searched(inner.name) and not _is_ours(inner):
                yield from _places(inner, has_target)


def _is_evals(folder: Path) -> bool:
    return evals_folder(folder.resolve().parent) == folder.resolve() and bool(suite_at(folder))


def _suite(folder: Path, has_target: bool) -> Iterator[tuple[Path, Path | None]]:
    """The cases of `claude plugin eval` there, once for each skill that may have some."""
    if suite_at(folder):
        skills: Sequence[Path | None] = (
            [] if has_target or owner_of(folder, "") else skills_beside(folder)
        )
        yield from ((folder, skill) for skill in skills or [None])


def _is_ours(folder: Path) -> bool:
    return folder.is_symlink() or folder.name == RUNS or is_set(folder) or is_run(folder)
