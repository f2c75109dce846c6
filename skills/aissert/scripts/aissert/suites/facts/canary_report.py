"""The canary's own report, and its part of an eval's."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from ...core.report import Case, Metric, Report
from ...report.numbers import counted
from .canary import CanaryResult, Mark
from .findings import disagreements
from .prompts import JUDGING_ROLES
from .replies import VERDICTS


def canary_report(canary: CanaryResult) -> Report:
    agreed: dict[str, list[bool]] = defaultdict(list)
    for mark in canary.marks:
        agreed[mark.line.id].append(mark.agreed)
    lines = dict.fromkeys(question.slot.case for question in canary.questions)
    metrics = {}
    for judge in VERDICTS:
        metrics.update(_accuracy(judge, [m for m in canary.marks if m.line.judge == judge]))
    return Report(
        kind="canary",
        subject=f"the judges, on {counted(len(lines), 'labelled line')}",
        metrics=metrics,
        gates=canary.gates,
        cases=tuple(
            Case(line, "error" if not canary.marks else "pass" if all(agreed[line]) else "fail")
            for line in lines
        ),
        findings=(disagreements(canary.marks),),
        warnings=tuple(unchecked_roles(canary)),
        details={"canary": canary_json(canary)},
    )


def _accuracy(judge: str, marks: Sequence[Mark]) -> dict[str, Metric]:
    def rate(expected: bool) -> Fraction | None:
        hits = [mark.agreed for mark in marks if mark.expected == expected]
        return Fraction(sum(hits), len(hits)) if hits else None

    yes, no = rate(True), rate(False)
    return {
        f"{judge}_balanced_accuracy": Metric(None if yes is None or no is None else (yes + no) / 2),
        f"{judge}_sensitivity": Metric(yes),
        f"{judge}_specificity": Metric(no),
    }


def unchecked_roles(canary: CanaryResult) -> list[str]:
    checked = {question.slot.role for question in canary.questions}
    return [
        f"The canary has no {role} line, so it says nothing about that role."
        for role in JUDGING_ROLES
        if role not in checked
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
