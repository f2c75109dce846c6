"""What a workflow hands back to its caller."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .report import Report


@dataclass(frozen=True)
class Outcome:
    """`text` replaces the usual summary, and `data` the usual results object.

    `afterwards` are hints for a person, which go to stderr and to no file.
    """

    report: Report
    afterwards: Sequence[str] = ()
    text: str | None = None
    data: Mapping[str, object] | None = None
    interrupted: bool = False
    warnings_to_stderr: bool = False  # for a `text` that leaves them out
