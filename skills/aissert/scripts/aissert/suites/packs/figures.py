"""Every number about one recording. Pure functions."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...core.files import utf8
from ...stats import bootstrap, calibration
from ...stats.bootstrap import Interval
from ...stats.calibration import Bin, Forecast, Share, Thresholds
from ...stats.noise import percentile
from .pack import NOUL, Case, Pack, Question
from .recording import Predictions

USUAL_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
LEAST_TO_SUGGEST = 10  # a threshold that rests on fewer decisions is luck
DRAWS = 1000  # resamples for an interval, unless --bootstrap says otherwise


@dataclass(frozen=True)
class Rates:
    """USD for a million tokens. The defaults are the System One API's."""

    input: Fraction = Fraction("0.042")
    output: Fraction = Fraction(0)

    def cost(self, input_tokens: Fraction | int, output_tokens: Fraction | int) -> Fraction:
        return (input_tokens * self.input + output_tokens * self.output) / 1_000_000


@dataclass(frozen=True)
class DecisionRow:
    """One decision, beside the label that was expected."""

    case: Case
    question: Question
    label: str
    probability: float
    right: bool


@dataclass(frozen=True)
class Tally:
    """The figures of one question, or of all. With no decision, each is None."""

    count: int
    missing: int
    accuracy: Fraction | None
    accuracy_interval: Interval | None
    mean_probability: float | None
    bins: tuple[Bin, ...]
    ece: float | None
    brier: float | None


@dataclass(frozen=True)
class Spending:
    """A recording's cost and latency. `priced` counts the cases whose line gives its tokens."""

    total: Fraction | None
    priced: int
    p50_ms: float | None
    p95_ms: float | None

    def per_case(self, cases: int | None = None) -> Fraction | None:
        return None if self.total is None else self.total / (cases or self.priced)


@dataclass(frozen=True)
class PackFigures:
    """All figures of a recording. `floors` is what the pack's own thresholds accept, if any."""

    rows: tuple[DecisionRow, ...]
    overall: Tally
    ece_interval: Interval | None
    questions: Mapping[str, Tally]
    thresholds: Thresholds
    floors: Share | None
    spending: Spending

    def suggestion(self, precision: Fraction) -> float | None:
        steps = (hundredths / 100 for hundredths in range(50, 100))
        return self.thresholds.widest(steps, precision, LEAST_TO_SUGGEST)


def partition(pack: Pack, name: str, seed: int, ratio: float) -> Pack:
    """The `dev` or `test` cases. A case's id decides its side, so adding more moves none."""

    def side(case: Case) -> str:
        mark = hashlib.blake2s(utf8(f"{seed}:{case.id}"), digest_size=8).hexdigest()
        return "dev" if int(mark, 16) / 2**64 < ratio else "test"

    return replace(pack, cases=tuple(case for case in pack.cases if side(case) == name))


def rows_of(pack: Pack, recording: Predictions) -> tuple[DecisionRow, ...]:
    return tuple(
        DecisionRow(
            case, pack.questions[name], d.label, d.probability, d.label == case.expect[name]
        )
        for case in pack.cases
        if case.id in recording
        for name, d in recording[case.id].decisions.items()
    )


def measure(pack: Pack, recording: Predictions, rates: Rates, draws: int) -> PackFigures:
    rows, cases = rows_of(pack, recording), len(pack.cases)
    groups = [[row for row in rows if row.question.id == name] for name in pack.questions]
    ece_interval, overall_interval, *intervals = _intervals(rows, groups, draws)
    return PackFigures(
        rows=rows,
        overall=_tally(rows, cases * len(groups), overall_interval, False),
        ece_interval=ece_interval,
        questions={
            question.id: _tally(group, cases, interval, question.type == NOUL)
            for question, group, interval in zip(pack.questions.values(), groups, intervals)
        },
        thresholds=Thresholds(_forecasts(rows)),
        floors=_under_floors(rows) if any(q.floors for q in pack.questions.values()) else None,
        spending=spending(pack, recording, rates),
    )


def spending(pack: Pack, recording: Predictions, rates: Rates) -> Spending:
    lines = [recording[case.id] for case in pack.cases if case.id in recording]
    priced = sum(line.input_tokens is not None for line in lines)
    total = rates.cost(
        sum(line.input_tokens or 0 for line in lines),
        sum(line.output_tokens or 0 for line in lines),
    )
    times = [float(line.latency_ms) for line in lines if line.latency_ms is not None]
    p50, p95 = (percentile(times, share) if times else None for share in (0.5, 0.95))
    return Spending(total if priced else None, priced, p50, p95)


def _forecasts(rows: Sequence[DecisionRow]) -> list[Forecast]:
    return [(row.probability, row.right) for row in rows]


def _tally(
    rows: Sequence[DecisionRow], asked: int, interval: Interval | None, yes_no: bool
) -> Tally:
    count, forecasts = len(rows), _forecasts(rows)
    bins = calibration.bins(forecasts)
    return Tally(
        count=count,
        missing=asked - count,
        accuracy=Fraction(sum(row.right for row in rows), count) if rows else None,
        accuracy_interval=interval,
        mean_probability=math.fsum(row.probability for row in rows) / count if rows else None,
        bins=tuple(bins),
        ece=calibration.calibration_error(bins),
        brier=calibration.brier(forecasts) if yes_no else None,
    )


def _intervals(
    rows: Sequence[DecisionRow], groups: Sequence[Sequence[DecisionRow]], draws: int
) -> list[Interval | None]:
    """The bootstrap intervals of ECE, of accuracy, and of each group's accuracy, in that order."""
    answered = dict.fromkeys(row.case.id for row in rows)

    def by_case(group: Sequence[DecisionRow]) -> list[list[Forecast]]:
        cases: dict[str, list[Forecast]] = {case: [] for case in answered}
        for row in group:
            cases[row.case.id].append((row.probability, row.right))
        return list(cases.values())

    statistics = [bootstrap.calibration_error(by_case(rows))]
    for cases in map(by_case, (rows, *groups)):
        hits = [sum(right for _, right in case) for case in cases]
        statistics.append(bootstrap.rate(hits, list(map(len, cases))))
    return bootstrap.intervals(statistics, len(answered), draws)


def _under_floors(rows: Sequence[DecisionRow]) -> Share:
    accepted = [r for r in rows if r.probability >= r.question.floors.get(r.label, math.inf)]
    return Share(len(rows), len(accepted), sum(row.right for row in accepted))
