"""Many suites' reports as one, whose gates are all of theirs."""

from __future__ import annotations

import math
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from ...core.report import CaseResult, Gate, Metric, Notice, Report
from ...report.gates import verdict
from ...report.numbers import counted, gate_figures
from .config import Entry

_WORST_FIRST = ("error", "fail", "pass", "skipped")
_MOST_REPEATS = _MOST_NAMES = 5


@dataclass(frozen=True)
class SuiteResult:
    """`why` it ran, or did not, in which case it has no report. An `advisory` one cannot fail."""

    entry: Entry
    why: str
    report: Report | None = None
    folder: str | None = None
    advisory: bool = False
    warnings: tuple[Notice, ...] = ()
    is_recorded: bool = False

    @property
    def status(self) -> str:
        return verdict(self.report) if self.report else "skipped"


def summary(
    outcomes: Sequence[SuiteResult], usage: Mapping[str, Any], warnings: Sequence[Notice] = ()
) -> Report:
    """Cases and gates are in the order of aissert.json. What people read has the worst first."""
    ranked = sorted(outcomes, key=_rank)
    ran = [(o.entry.name, o.report, o) for o in ranked if o.report]
    metrics = {f"{n}: {key}": m for n, report, _ in ran for key, m in report.metrics.items()}
    rows: dict[str, list[SuiteResult]] = {}
    for outcome in ranked:
        rows.setdefault(_label(outcome), []).append(outcome)
    lead, next_step = _lead(ranked)
    return Report(
        kind="ci",
        lead=lead,
        next_step=next_step,
        links={o.entry.name: f"{o.folder}/report.html" for o in ranked if o.folder},
        subject=f"{len(ran)} of {counted(len(outcomes), 'suite')} ran",
        notes=tuple(_line(label, row) for label, row in rows.items()),
        metrics={g.name: metrics.get(g.name, Metric(g.value)) for g in _named_gates(ranked)},
        gates=_named_gates(outcomes),
        cases=tuple(map(_case, outcomes)),
        findings=tuple(
            replace(findings, title=f"{name}: {findings.title}")
            for name, report, outcome in ran
            for findings in report.findings
            if outcome.status == "fail"
        ),
        errors=once_each((name, error) for name, report, _ in ran for error in report.errors),
        warnings=(*warnings, *_warnings(outcomes)),
        usage=usage,
        details={
            "rows": [
                {"id": label, "status": row[0].status, "suites": [o.entry.name for o in row]}
                for label, row in rows.items()
            ]
        },
    )


def _lead(suites: Sequence[SuiteResult]) -> tuple[str, str]:
    """What happened, and what to do next. The suites are worst first."""
    ran = [outcome for outcome in suites if outcome.report]
    untested = sum(bool(outcome.warnings) for outcome in suites if not outcome.report)
    lack = f" {counted(untested, 'suite')} went untested: see the warnings." if untested else ""
    failed = [outcome for outcome in ran if outcome.status == "fail"]
    if not ran:
        return f"No suite ran.{lack or ' The change touches none of them.'}", ""
    if not (gated := [outcome for outcome in failed if not outcome.advisory]):
        excused = f", but for {_listed(failed)}, under --report-only" if failed else ""
        return f"Every suite that ran passes{excused}.{lack}", ""
    worst = gated[0]
    return (
        f"It fails in {_listed(gated)}.{lack}",
        f"Start with the worst: its findings are in {worst.folder}/report.html. Mend them, and run "
        f"`aissert ci{' --update' if worst.is_recorded else ''}`.",
    )


def _listed(outcomes: Sequence[SuiteResult]) -> str:
    labels = list(dict.fromkeys(map(_label, outcomes)))
    more = f" and {len(labels) - _MOST_NAMES} more" if labels[_MOST_NAMES:] else ""
    return ", ".join(labels[:_MOST_NAMES]) + more


def _label(outcome: SuiteResult) -> str:
    return outcome.entry.match or outcome.entry.name


def once_each(messages: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """Each with its suite's name. One that many suites have, as a spent budget, is given once."""
    return tuple(text for _, text in _gathered(messages))


def _gathered(messages: Iterable[tuple[str, str]]) -> Iterator[tuple[int, str]]:
    """With their places among the messages."""
    listed, names = list(messages), dict[str, list[str]]()
    for name, text in listed:
        names.setdefault(text, []).append(name)
    for place, (name, text) in enumerate(listed):
        if len(names[text]) <= _MOST_REPEATS:
            yield place, f"{name}: {text}"
        elif name == names[text][0]:
            yield place, f"{name} and {len(names[text]) - 1} other suites: {text}"


def _gates(outcome: SuiteResult) -> list[Gate]:
    """A canary that held, or a run that broke off, says nothing about the change."""
    report = outcome.report
    if not report or report.errors:
        return []
    return [
        gate
        for gate in report.gates
        if not (gate.name.startswith("canary_") and gate.passed and report.kind == "eval")
    ]


def _named_gates(outcomes: Sequence[SuiteResult]) -> tuple[Gate, ...]:
    return tuple(
        replace(gate, name=f"{outcome.entry.name}: {gate.name}")
        for outcome in outcomes
        for gate in _gates(outcome)
        if not outcome.advisory
    )


def _margin(gate: Gate) -> tuple[bool, float]:
    """Less is worse. A rate of 1 that had to be 1 is as good as can be, so it is not the worst."""
    if gate.value is None:
        return gate.passed, -math.inf
    room = gate.threshold - gate.value if gate.is_ceiling else gate.value - gate.threshold
    is_perfect = gate.passed and gate.value == (0 if gate.is_ceiling else 1)
    return gate.passed, math.inf if is_perfect else float(room) / max(float(gate.threshold), 1)


def _rank(outcome: SuiteResult) -> tuple[int, tuple[bool, float]]:
    worst = min(map(_margin, _gates(outcome)), default=(True, math.inf))
    return _WORST_FIRST.index(outcome.status), worst


def _warnings(outcomes: Sequence[SuiteResult]) -> tuple[Notice, ...]:
    """The suites take turns, so that a report which lists only the first few has some of each."""
    own = (
        [(o.entry.name, w) for w in (*o.warnings, *(o.report.warnings if o.report else ()))]
        for o in outcomes
    )
    listed = [pair for turn in zip_longest(*own) for pair in turn if pair]
    texts = _gathered((name, warning.text) for name, warning in listed)
    return tuple(replace(listed[place][1], text=text) for place, text in texts)


def _line(label: str, row: Sequence[SuiteResult]) -> str:
    """A skill's row has all the suites that globs gave it, each with its weakest figure."""
    parts = [_word(row[0])]
    for outcome in row:
        gate = min(_gates(outcome), key=_margin, default=None)
        figure = "{} {}, needs {} {}".format(gate.name, *_figures(gate)) if gate else ""
        lead = f"{outcome.entry.words[0]} {_word(outcome)}" if row[1:] else ""
        parts.append(": ".join(filter(None, (lead, figure))))
    parts += dict.fromkeys(outcome.why for outcome in row)
    parts += ["reported only"] if row[0].advisory else []
    return f"{label}: {'; '.join(filter(None, parts))}"


def _figures(gate: Gate) -> tuple[str, str, str]:
    value, needed = gate_figures(gate)
    return value, gate.relation, needed


def _word(outcome: SuiteResult) -> str:
    return outcome.status if outcome.status in ("pass", "skipped") else outcome.status.upper()


def _case(outcome: SuiteResult) -> CaseResult:
    details = {
        "command": shlex.join(outcome.entry.words),
        "reports": outcome.folder,
        "report_only": outcome.advisory,
        "usage": outcome.report.usage if outcome.report else {},
    }
    return CaseResult(outcome.entry.name, outcome.status, details, outcome.why)
