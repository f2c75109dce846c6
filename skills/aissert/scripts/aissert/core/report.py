"""What a suite found, in a form that every renderer can show."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any


@dataclass(frozen=True)
class Notice:
    """A warning. Programs go by its `code`, which stays; its `text` is for people."""

    code: str
    text: str


def notices(code: str, texts: Iterable[str]) -> tuple[Notice, ...]:
    return tuple(Notice(code, text) for text in texts)


def about_input(texts: Iterable[str]) -> tuple[Notice, ...]:
    """What reading the user's files gave to remark on."""
    return notices("input", texts)


@dataclass(frozen=True)
class Metric:
    """`low` and `high` bound a 95% interval. Unknown is None."""

    value: Fraction | float | None
    low: float | None = None
    high: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Gate:
    """`could_pass` is `passed` with every unverified fact counted in its favour."""

    name: str
    threshold: Fraction
    value: Fraction | None
    passed: bool
    could_pass: bool
    is_ceiling: bool = False
    is_strict: bool = False

    @property
    def relation(self) -> str:
        return ("<" if self.is_ceiling else ">") + ("" if self.is_strict else "=")


@dataclass(frozen=True)
class CaseResult:
    """`message` says why a case did not pass."""

    id: str
    status: str
    details: Mapping[str, Any] = field(default_factory=dict)
    message: str = ""


@dataclass(frozen=True)
class Finding:
    case: str
    text: str
    note: str


@dataclass(frozen=True)
class Findings:
    """A list that tells the author what to mend or, if it `is_gain`, what got better."""

    title: str
    rows: tuple[Finding, ...]
    is_gain: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Point:
    """`note` shows under the pointer, and `label` beside it. A `ringed` one stands out."""

    x: float
    y: float
    note: str
    ringed: bool = False
    label: str = ""


@dataclass(frozen=True)
class Chart:
    """For the HTML report. Its y is a share. With a `diagonal`, the ideal is that x equals y."""

    title: str
    caption: str
    x_title: str
    y_title: str
    line: tuple[Point, ...]
    marks: tuple[Point, ...]
    diagonal: bool = False
    x_is_share: bool = True


@dataclass(frozen=True)
class Matrix:
    """For the HTML report. `counts[i][j]` expected `labels[i]`, and answered `labels[j]`."""

    title: str
    labels: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Diff:
    """A change to a skill's files, as a unified diff. A `detail` is for the HTML report only."""

    title: str
    text: str
    is_detail: bool = False


@dataclass(frozen=True)
class Note:
    """A ruling, to show. `tone` is good, bad or doubt; `marks` are its passages in the text."""

    tone: str
    word: str
    text: str
    reason: str
    quotes: tuple[str, ...] = ()
    marks: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Step:
    """A message, or a tool call, which has a `result`."""

    title: str
    text: str
    result: str | None = None


@dataclass(frozen=True)
class Passage:
    """A text and the rulings on it. If it was `extracted`, what no note marks was passed over.

    `steps` led to it, and `files` are those that the agent made, by their paths in the run folder.
    """

    title: str
    text: str
    notes: tuple[Note, ...] = ()
    extracted: bool = False
    steps: tuple[Step, ...] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Panel:
    """A case in full, for the HTML report. A row of `grid` is one expectation by iteration."""

    case: CaseResult
    summary: str
    input: str
    grid: tuple[tuple[Note, ...], ...]
    passages: tuple[Passage, ...]


@dataclass(frozen=True)
class Report:
    """`notes` are shown under the verdict; `details` are further keys of the results object.

    `lead` says what happened and `next_step` what to do, where the usual words would not do.
    `links` lead from this report's folder to other reports, by their names.
    """

    kind: str
    subject: str = ""
    notes: tuple[str, ...] = ()
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    gates: tuple[Gate, ...] = ()
    cases: tuple[CaseResult, ...] = ()
    findings: tuple[Findings, ...] = ()
    tables: tuple[Table, ...] = ()
    panels: tuple[Panel, ...] = ()
    diffs: tuple[Diff, ...] = ()
    charts: tuple[Chart, ...] = ()
    matrices: tuple[Matrix, ...] = ()
    errors: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()
    hashes: Mapping[str, Any] = field(default_factory=dict)
    usage: Mapping[str, Any] = field(default_factory=dict)
    model_id: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    waiting: bool = False
    lead: str = ""
    next_step: str = ""
    links: Mapping[str, str] = field(default_factory=dict)
