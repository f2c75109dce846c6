"""The run folder: making one, and keeping two runs out of it."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import remove_drafts, shown
from ..report.files import foreign_report, holds_reports, remove_reports
from . import ledger

RUNS = "eval-runs"
SETTINGS = "run.json"
_OWNED = (SETTINGS, "outputs", "results.json", "report.md", "report.html", "junit.xml")
_MAILBOX = ("pending", "messages", "replies")
_LONGEST_LABEL = 48  # a name has 255 bytes, and on Windows a whole path 260 letters


def new_folder(label: str, project: Path = Path()) -> Path:
    """`eval-runs/<time>-<label>`, created, so that two runs in one second get two folders."""
    safe = "".join(letter if letter.isalnum() else "-" for letter in label[:_LONGEST_LABEL])
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{safe}"
    (project / RUNS).mkdir(exist_ok=True)
    for number in count(1):
        folder = Path(project, RUNS, name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def is_run(folder: Path) -> bool:
    return (folder / ledger.FILE).is_file() and (folder / SETTINGS).is_file()


def written_in(folder: Path) -> tuple[str, ...]:
    """The names that are aissert's in this folder, if it was ever a `--run-dir`."""
    is_used = is_run(folder) or holds_reports(folder)
    return (ledger.FILE, *_OWNED, *_MAILBOX, "inbox", "replays") if is_used else ()


def clear_for_reports(folder: Path) -> None:
    """For a command that makes no recording, and so must not write over a run's reports."""
    if folder.is_file() or is_run(folder):
        what = "a file" if folder.is_file() else "a recorded run, whose reports would be lost"
        raise AissertError(f"{shown(folder)}: is {what}. Give --run-dir another folder.")
    if name := foreign_report(folder):
        raise AissertError(
            f"{shown(folder / name)}: is from no earlier run, and would be overwritten. "
            "Give --run-dir another folder."
        )
    remove_reports(folder)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder for one run. The system frees the lock when its process dies."""
    if folder.is_file():
        raise AissertError(f"{shown(folder)}: is a file. Give --run-dir a folder.")
    if not (folder / ledger.FILE).exists():
        for name in _OWNED + _MAILBOX:
            if (folder / name).exists():
                raise AissertError(
                    f"{shown(folder)}: holds {name} but no {ledger.FILE}, so it is not a run "
                    "folder, and a run would overwrite that. Give --run-dir a new folder."
                )
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ledger.FILE).open("ab") as file:
        try:
            _lock(file.fileno())
        except (BlockingIOError, PermissionError):
            raise AissertError(
                f"{shown(folder)}: is busy: another run is using it. "
                "Wait for that one to end, or give another --run-dir."
            ) from None
        for place in (folder, *folder.glob("outputs/*/")):
            remove_drafts(place)
        yield


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt
        import os

        os.lseek(descriptor, 2**31 - 2, os.SEEK_SET)  # a lock there bars no read or write
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
