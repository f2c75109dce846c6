"""Whether two versions differ on the same items: the one test behind every comparison."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from ..core.metric import MetricSpec
from ..core.report import Metric
from ..report.gates import Range, best_case, worst_case
from ..stats import permutation
from ..stats.student import quantile


class Measured(Protocol):
    """One trial's figures."""

    @property
    def rates(self) -> Mapping[str, Range]: ...


# One item's trials, before and after. If both are one object, the test leaves the item out.
Pair = tuple[Sequence[Measured], Sequence[Measured]]


@dataclass(frozen=True)
class Difference:
    """`p_loss` is the chance that noise alone gives such a loss, with doubts settled both ways."""

    metric: Metric
    p_loss: Range


def measures(name: str, pair: Pair) -> bool:
    """An older run lacks the rates that came later, and an output with no claim lacks some."""
    return all(any(name in trial.rates for trial in group) for group in pair)


def sign(spec: MetricSpec) -> int:
    return -1 if spec.is_ceiling else 1


def mean_of(spec: MetricSpec, group: Sequence[Measured]) -> Fraction:
    values = [
        worst_case(spec, trial.rates[spec.name]) for trial in group if spec.name in trial.rates
    ]
    return sum(values, Fraction()) / len(values)


def delta(spec: MetricSpec, pair: Pair) -> Fraction:
    return mean_of(spec, pair[1]) - mean_of(spec, pair[0])


def p_gain(spec: MetricSpec, pairs: Sequence[Pair]) -> Range:
    """The same one-sided test, for a gain in one rate."""
    return _p_losses([(after, before) for before, after in pairs], [spec])[0][0]


def differences(pairs: Sequence[Pair], specs: Sequence[MetricSpec]) -> dict[str, Difference]:
    """Tested together, so that all these rates share one risk of a false alarm."""
    chances, shown = _p_losses(pairs, specs)
    return {
        spec.name: Difference(_metric(spec, pairs, test, chance), chance)
        for spec, test, chance in zip(specs, shown, chances)
    }


def _p_losses(
    pairs: Sequence[Pair], specs: Sequence[MetricSpec]
) -> tuple[list[Range], list[permutation.Significance]]:
    def within(old_at_best: bool, new_at_best: bool) -> list[permutation.Significance]:
        return permutation.within_items(
            [
                (_vectors(p, 0, specs, old_at_best), _vectors(p, 1, specs, new_at_best))
                for p in tested
            ]
            or [([(0.0,) * len(specs)],) * 2]  # nothing to test, so no sign of a change
        )

    tested = [pair for pair in pairs if pair[0] is not pair[1]]
    shown = worst = best = within(False, False)
    rates = (r for pair in tested for group in pair for t in group for r in t.rates.values())
    if any(rate.low != rate.high for rate in rates):
        worst, best = within(True, False), within(False, True)
    ends = ([Fraction(str(round(test.p_loss, 12))) for test in both] for both in zip(worst, best))
    return [Range(both[0], max(both)) for both in ends], shown


def _vectors(
    pair: Pair, side: int, specs: Sequence[MetricSpec], at_best: bool
) -> list[tuple[float, ...]]:
    """A trial with no figure gets the mean of both sides, which favours neither."""

    def value(spec: MetricSpec, trial: Measured) -> Fraction:
        if not measures(spec.name, pair):
            return Fraction(0)
        if spec.name not in trial.rates:
            return mean_of(spec, [*pair[0], *pair[1]])
        return (best_case if at_best else worst_case)(spec, trial.rates[spec.name])

    return [tuple(sign(s) * float(value(s, trial)) for s in specs) for trial in pair[side]]


def _metric(
    spec: MetricSpec, pairs: Sequence[Pair], test: permutation.Significance, p_loss: Range
) -> Metric:
    """`low` and `high` allow for other items. `on_these_items` agrees with the test."""
    having = [pair for pair in pairs if measures(spec.name, pair)]
    deltas = [delta(spec, pair) for pair in having]
    value, count = sum(deltas, Fraction()) / len(deltas), len(deltas)
    reach = 1.96 * test.spread / count
    if count > 1:
        error = statistics.stdev(map(float, deltas)) / math.sqrt(count)
        reach = max(reach, quantile(0.975, count - 1) * error)

    def around(width: float) -> list[float]:
        return [round(min(max(value + end, -1.0), 1.0), 6) + 0.0 for end in (-width, width)]

    (elsewhere,) = permutation.across_items([(float(change),) for change in deltas])
    details = {
        "unit": "the interval allows for other items",
        "p_value": test.p_value,
        "p_loss": float(p_loss.low),
        "sign_flip_p_value": elsewhere.p_value,
        "on_these_items": around(test.reach / count),
        "a": sum((mean_of(spec, old) for old, _ in having), Fraction()) / count,
        "b": sum((mean_of(spec, new) for _, new in having), Fraction()) / count,
    }
    low, high = around(reach)
    return Metric(value, low, high, details)
