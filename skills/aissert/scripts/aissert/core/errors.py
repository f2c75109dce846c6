"""The faults that aissert expects. None of them is ever a score."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

GOES_ON = "nothing is lost, and the same command goes on"
INTERRUPTED = "Interrupted."


class AissertError(Exception):
    """Bad input or a harness fault: exit 2. Each problem names its place, cause and mend."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class NoAnswer(AissertError):
    """A check timed out or could not be made, which neither passes nor fails its subject."""


class Stale(AissertError):
    """A recording no longer speaks for its suite. `mend` says how to record it again."""

    def __init__(self, changes: Sequence[str], *mend: str) -> None:
        super().__init__(*changes, *mend)
        self.changes = changes


def explain(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}. Check the path, permissions and free space."


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """Add the block's error to `problems` and go on, so that all are reported at once."""
    try:
        yield
    except AissertError as error:
        problems.extend(error.problems)
