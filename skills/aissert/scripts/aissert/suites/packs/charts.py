"""What the HTML report draws: reliability, coverage against precision, and confusion."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...core.report import Chart, Matrix, Point, Report
from ...report.numbers import counted, figure
from ...stats.calibration import Share
from .check import PackCheck
from .figures import USUAL_THRESHOLDS, DecisionRow, PackFigures
from .pack import Question

_MOST_POINTS = 400  # about one to a pixel


def illustrated(checked: PackCheck) -> Report:
    figures = checked.figures
    if not figures.rows:
        return checked.report
    return replace(
        checked.report,
        charts=(_reliability(figures), _coverage(figures)),
        matrices=tuple(_confusion(q, figures.rows) for q in checked.pack.questions.values()),
    )


def _reliability(figures: PackFigures) -> Chart:
    points = tuple(
        Point(
            b.stated,
            b.observed,
            f"{counted(b.size, 'decision')}: stated {b.stated:.2f}, right {b.observed:.2f}",
        )
        for b in figures.overall.bins
    )
    caption = (
        "Each dot is an equal share of the decisions. Below the dashed line, the model is surer "
        "than it should be. ECE is the dots' mean distance from it, up or down."
    )
    return Chart("Reliability", caption, "stated probability", "share right", points, points, True)


def _coverage(figures: PackFigures) -> Chart:
    def point(rule: str, share: Share, ringed: bool = False) -> Point:
        coverage, precision = float(share.coverage or 0), float(share.precision or 0)
        note = f"{rule}: coverage {figure(coverage, 3)}, precision {figure(precision, 3)}"
        return Point(coverage, precision, note, ringed)

    at, every = figures.thresholds.at, figures.thresholds.distinct()
    line = tuple(point("", at(p)) for p in every[:: math.ceil(len(every) / _MOST_POINTS)])
    marks = [point(f"p >= {p:.2f}", at(p)) for p in USUAL_THRESHOLDS if at(p).accepted]
    caption = (
        "Accept only the decisions above some probability, and review the rest. "
        "The dots are the thresholds of the coverage table."
    )
    if figures.floors and figures.floors.accepted:
        marks.append(point("the pack's thresholds", figures.floors, ringed=True))
        caption += " The ring is the pack's own."
    titles = ("coverage: share accepted", "precision: share right")
    return Chart("Coverage against precision", caption, *titles, line, tuple(marks))


def _confusion(question: Question, rows: Sequence[DecisionRow]) -> Matrix:
    """A question's confusion matrix. A label that the pack does not offer gets a column too."""
    pairs = Counter((r.case.expect[question.id], r.label) for r in rows if r.question is question)
    labels = tuple(dict.fromkeys((*question.labels, *(label for _, label in pairs))))
    counts = tuple(tuple(pairs[expected, got] for got in labels) for expected in question.labels)
    return Matrix(question.id, labels, counts)
