"""Many suites' reports as one, whose gates are all of theirs."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from ...core.report import CaseResult, Findings, Metric, Notice, Report
from ...report.gates import verdict
from ...report.numbers import counted
from .config import Entry


@dataclass(frozen=True)
class SuiteResult:
    """`why` it ran, or did not, in which case it has no report. An `advisory` one cannot fail."""

    entry: Entry
    why: str
    report: Report | None = None
    folder: str | None = None
    advisory: bool = False
    warnings: tuple[Notice, ...] = ()

    @property
    def status(self) -> str:
        return verdict(self.report) if self.report else "skipped"


def summary(outcomes: Sequence[SuiteResult]) -> Report:
    ran = [(o.entry.name, o.report, o) for o in outcomes if o.report]
    gates = tuple(
        replace(gate, name=f"{name}: {gate.name}")
        for name, report, outcome in ran
        for gate in report.gates
        if not outcome.advisory
        # A canary that held, or a run that broke off, says nothing about the change.
        if not (gate.name.startswith("canary_") and gate.passed and report.kind == "eval")
        if not report.errors
    )
    metrics = {f"{n}: {key}": m for n, report, _ in ran for key, m in report.metrics.items()}
    return Report(
        kind="ci",
        subject=f"{len(ran)} of {counted(len(outcomes), 'suite')} ran",
        notes=tuple(map(_line, outcomes)),
        metrics={gate.name: metrics.get(gate.name, Metric(gate.value)) for gate in gates},
        gates=gates,
        cases=tuple(map(_case, outcomes)),
        findings=tuple(
            Findings(f"{name}: {findings.title}", findings.rows)
            for name, report, outcome in ran
            for findings in report.findings
            if outcome.status == "fail"
        ),
        errors=tuple(f"{name}: {error}" for name, report, _ in ran for error in report.errors),
        warnings=_warnings(outcomes),
    )


def _warnings(outcomes: Sequence[SuiteResult]) -> tuple[Notice, ...]:
    """The suites take turns, so that a report which lists only the first few has some of each."""
    own = (
        [
            replace(warning, text=f"{o.entry.name}: {warning.text}")
            for warning in (*o.warnings, *(o.report.warnings if o.report else ()))
        ]
        for o in outcomes
    )
    return tuple(warning for turn in zip_longest(*own) for warning in turn if warning)


def _line(outcome: SuiteResult) -> str:
    status = outcome.status if outcome.status in ("pass", "skipped") else outcome.status.upper()
    remarks = (outcome.why, "reported only" if outcome.advisory else "")
    return f"{outcome.entry.name}: {'; '.join(filter(None, (status, *remarks)))}"


def _case(outcome: SuiteResult) -> CaseResult:
    details = {
        "command": shlex.join(outcome.entry.words),
        "reports": outcome.folder,
        "report_only": outcome.advisory,
        "usage": outcome.report.usage if outcome.report else {},
    }
    return CaseResult(outcome.entry.name, outcome.status, details, outcome.why)
