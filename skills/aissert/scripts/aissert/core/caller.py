"""Who asked for a piece of work, and how to talk to them. A Python caller hears nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Progress:
    """How far a run has got, in requests. `slowed` means that the service is busy."""

    seconds: float
    done: int
    running: int
    queued: int
    failed: int
    slowed: bool = False
    retried: int = 0  # attempts that failed, and whose job is asked again
    is_stopping: bool = False  # a limit is reached
    is_over: bool = False


def _ignore(_: object) -> None:
    return None


@dataclass(frozen=True)
class Caller:
    """`words` are the command line, from the command's name on, if there was one.

    `folder` is the project's: where `--command` runs, where skills are looked for by name, and
    where eval-runs/ goes. It is the current folder, except for the suites of an aissert.json.
    `hidden` are the folders of that file's other runs, which an agent under test may not read.
    """

    words: tuple[str, ...] = ()
    folder: Path = Path()
    say: Callable[[str], None] = _ignore
    progress: Callable[[Progress], None] = _ignore
    hidden: tuple[Path, ...] = ()
