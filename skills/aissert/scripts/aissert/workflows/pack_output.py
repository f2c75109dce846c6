"""What the `pack` workflows share about their output: where it may go, and how it is shown."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..report import terminal
from ..suites.packs.pack import CASES_FILE, GATES_FILE, PACK_FILE, Pack

RECORDING = Path("predictions.jsonl")


def own_files(pack: Pack) -> list[Path]:
    return [pack.folder / name for name in (PACK_FILE, CASES_FILE, GATES_FILE)]


def refuse_overwrite(flag: str, path: Path, inputs: Iterable[Path]) -> None:
    if path.is_dir():
        raise AissertError(f"{flag}: {shown(path)} is a folder. Give a file's name.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise AissertError(f"{flag}: would overwrite {shown(path)}, an input. Give another name.")


def outcome_of(report: Report, more: str = "") -> Outcome:
    """The summary and then `more`. Warnings go to stderr, where jevassert's scripts expect them."""
    text = terminal.render(replace(report, warnings=()))
    return Outcome(report, text=text + more, warnings_to_stderr=True)
