"""The canary's own report, and its part of an eval's."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from typing import Any

from ...core.report import CaseResult, Finding, Findings, Metric, Notice, Report
from ...core.request import EXTRACTOR, USER
from ...grading.prompts import JUDGES
from ...grading.schemas import VERDICTS
from ...report.numbers import counted
from ...stats.intervals import Cluster, interval, mean_of_two
from .lines import TOPICS
from .marks import CanaryResult, Mark, counts_for

CANARY_OFF = Notice(
    "canary_off", "THE CANARY WAS OFF: the judges were not checked, so these numbers may be wrong."
)


def canary_report(canary: CanaryResult, mutation: bool) -> Report:
    lines = _by_line(canary.marks) or {exchange.slot.case: [] for exchange in canary.exchanges}
    metrics = {
        name: _agreement(marks)
        for name in (*(gate.name for gate in canary.gates), *TOPICS)
        if (marks := [mark for mark in canary.marks if counts_for(name, mark)])
    }
    for judge in VERDICTS:
        marks = [mark for mark in canary.marks if counts_for(f"canary_{judge}", mark)]
        metrics.update(_accuracy(judge, marks))
    if mutation and canary.marks:
        cases = [_mutation_case(n, m) for marks in lines.values() for n, m in enumerate(marks, 1)]
        survivors = disagreements([mark for mark in canary.marks if not mark.expected])
        refused = disagreements([mark for mark in canary.marks if mark.expected])
        lists = [Findings("Gaps: mutations that survived", survivors.rows)]
        lists += [Findings("Controls that were refused", refused.rows)]
    else:
        cases = [_line_case(line, marks) for line, marks in lines.items()]
        lists = [disagreements(canary.marks)]
    return Report(
        kind="canary",
        subject=f"the judges, on {counted(len(lines), 'mutated line' if mutation else 'line')}",
        metrics=metrics,
        gates=canary.gates,
        cases=tuple(cases),
        findings=tuple(lists),
        warnings=() if mutation else tuple(unchecked_roles(canary, set(JUDGES) - {USER})),
        details={"canary": canary_json(canary)},
    )


def disagreements(marks: Sequence[Mark]) -> Findings:
    rows = []
    for mark in marks:
        if not mark.agreed:
            judge, note = mark.line.judge, mark.reason
            words = ("contradicted", "not contradicted") if mark.topic else VERDICTS.get(judge)
            about = ", ".join(filter(None, (mark.kind, "borderline" if mark.borderline else "")))
            if words and judge != EXTRACTOR:
                label = words[not mark.expected]
                note = f"expected {label}{f' ({about})' if about else ''}: {mark.reason}"
            rows.append(Finding(mark.line.id, mark.text, note))
    return Findings("Canary disagreements", tuple(rows))


def _by_line(marks: Iterable[Mark]) -> dict[str, list[Mark]]:
    lines = defaultdict(list)
    for mark in marks:
        lines[mark.line.id].append(mark)
    return lines


def _line_case(line: str, marks: Sequence[Mark]) -> CaseResult:
    wrong = [mark.text for mark in marks if not mark.agreed]
    return CaseResult(
        line, "error" if not marks else "fail" if wrong else "pass", message="; ".join(wrong)
    )


def _mutation_case(number: int, mark: Mark) -> CaseResult:
    status = "pass" if mark.agreed else "fail" if mark.expected else "gap"
    details = {"mutation": mark.kind, "text": mark.text, "reason": mark.reason}
    return CaseResult(
        f"{mark.line.id}/f{number}", status, details, "" if mark.agreed else mark.text
    )


def _agreement(marks: Sequence[Mark]) -> Metric:
    """The share of facts agreed on, with the facts of one line as a cluster."""
    if not marks:
        return Metric(None)
    clusters = [
        Cluster(sum(mark.agreed for mark in line) / len(line), len(line), len(line))
        for line in _by_line(marks).values()
    ]
    value = Fraction(sum(mark.agreed for mark in marks), len(marks))
    return Metric(value, *interval(clusters), {"facts": len(marks)})


def _accuracy(judge: str, marks: Sequence[Mark]) -> dict[str, Metric]:
    yes, no = (_agreement([m for m in marks if m.expected == label]) for label in (True, False))
    balanced = kappa = Metric(None)
    if yes.value is not None and no.value is not None:
        bounds = mean_of_two(*((float(m.value or 0), m.low or 0, m.high or 0) for m in (yes, no)))
        balanced, kappa = Metric((yes.value + no.value) / 2, *bounds), _kappa(marks)
    figures = {"balanced_accuracy": balanced, "sensitivity": yes, "specificity": no, "kappa": kappa}
    return {f"{judge}_{name}": metric for name, metric in figures.items()}


def _kappa(marks: Sequence[Mark]) -> Metric:
    """Cohen's. Its interval is the agreement's, with the agreement by chance taken as known."""
    labelled = Fraction(sum(mark.expected for mark in marks), len(marks))
    said = Fraction(sum(mark.expected == mark.agreed for mark in marks), len(marks))
    chance, seen = labelled * said + (1 - labelled) * (1 - said), _agreement(marks)
    value, low, high = (
        ((x or 0) - chance) / (1 - chance) for x in (seen.value, seen.low, seen.high)
    )
    return Metric(value, round(max(float(low), -1.0), 6), round(float(high), 6))


def unchecked_roles(canary: CanaryResult, used: Collection[str]) -> list[Notice]:
    checked = {exchange.slot.judge for exchange in canary.exchanges}
    return [
        Notice(
            "canary_partial", f"The canary has no {role} line, so it says nothing about that role."
        )
        for role in JUDGES
        if role in used and role not in checked
    ]


def canary_json(canary: CanaryResult | None) -> dict[str, Any]:
    if canary is None:
        return {"status": "off"}
    return {
        "status": "incomplete" if not canary.gates else "pass" if canary.passed else "fail",
        "labelled_by": dict(Counter(mark.line.labelled_by or "unknown" for mark in canary.marks)),
        "disagreements": [
            {
                "line": mark.line.id,
                "judge": mark.line.judge,
                "text": mark.text,
                "expected": mark.expected,
                "borderline": mark.borderline,
                "reason": mark.reason,
            }
            for mark in canary.marks
            if not mark.agreed
        ],
    }
