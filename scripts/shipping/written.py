"""Finds the reports that a command wrote, so that an old verdict is never shown as its own."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from aissert.runs import folder, ledger

_RUN_FILES = {folder.SETTINGS, ledger.FILE, "results.json", "report.md", "report.html", "junit.xml"}


class Watch:
    """Made before the command runs. It looks in eval-runs/ and wherever an argument points."""

    def __init__(self, words: Sequence[str]) -> None:
        names = {folder.RUNS, *words, *(word.partition("=")[2] for word in words)}
        self._places = [Path(name) for name in names if name]
        self._before = self._stamps()

    def written(self) -> list[Path]:
        after = self._stamps()
        new = [path for path, stamp in after.items() if self._before.get(path) != stamp]
        return sorted({*new, *(file for path in new for file in _of_suites(path))})

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        found = {path.resolve(): path.stat() for place in self._places for path in _files(place)}
        return {path: (status.st_mtime_ns, status.st_size) for path, status in found.items()}


def _files(place: Path) -> Iterator[Path]:
    try:
        if place.is_file():
            yield place
        elif place.is_dir():
            yield from (p for p in place.rglob("*") if p.name in _RUN_FILES and p.is_file())
    except OSError:  # an argument that is no path, such as a long --command
        return


def _of_suites(path: Path) -> list[Path]:
    """If it is the results of `ci`, its suites' own. A suite may have a --run-dir anywhere."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        results = json.loads(path.read_bytes()) if path.name == "results.json" else {}
        folders = (case["reports"] for case in results["cases"] if results["kind"] == "ci")
        return [(path.parent / name / path.name).resolve() for name in folders if name]
    return []


def markdown_reports(written: Sequence[Path]) -> list[Path]:
    """A report.md stands for the runs in the folders below it."""
    reports = [path for path in written if path.suffix == ".md"]
    tops = {path.parent for path in reports if path.name == "report.md"}
    return [path for path in reports if tops.isdisjoint(path.parent.parents)]


def keep(written: Sequence[Path], destination: Path) -> None:
    """Copy the files, each with the rest of its run, so that the copy can be checked or resumed."""
    runs = {path.parent for path in written if path.name in _RUN_FILES}
    for path in {*written, *(run / name for run in runs for name in _RUN_FILES)}:
        if path.is_file():
            # Outside the project, a run still keeps the runs below it, to which its report links.
            top = min(runs & set(path.parents), default=path.parent)
            base = Path.cwd() if path.is_relative_to(Path.cwd()) else top.parent
            copy = destination / path.relative_to(base)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
