"""How low a run of an unchanged skill may fall by chance."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

from .student import quantile

_ONE_SIDED = 1.645  # standard errors, for a risk of 5%


def floor(items: Sequence[Sequence[float]], step: float, iterations: int, risk: float) -> float:
    """A threshold that a new run with `iterations` misses at most `risk` of the time.

    `items` holds each item's rates so far, at least two apiece. `step` is what one fact is worth:
    a short history without a slip does not rule one out, so one is assumed.
    """
    count, seen = len(items), len(items[0])
    variances = [statistics.variance(rates) for rates in items]
    total = math.fsum(variances) + step**2 / seen
    spread = math.sqrt(total * (1 / iterations + 1 / seen)) / count
    mean = statistics.fmean(map(statistics.fmean, items))
    return max(mean - quantile(1 - risk, count * (seen - 1)) * spread, 0.0)


def percentile(values: Sequence[float], share: float) -> float:
    """The percentile by nearest rank, with `share` from 0 to 1."""
    return sorted(values)[max(math.ceil(share * len(values) - 1e-9), 1) - 1]


def rerun_reach(items: Sequence[tuple[Sequence[float], int]]) -> float:
    """How far another run's mean may lie from this one's, on one side, 19 times in 20.

    Each item has its rate in every iteration, and the number of facts behind one. A single
    iteration shows no noise, so its facts are then taken for tosses of a coin.
    """
    variance = sum(
        statistics.variance(rates) / len(rates)
        if rates[1:]
        else rates[0] * (1 - rates[0]) / max(size, 1)
        for rates, size in items
    )
    return _ONE_SIDED * math.sqrt(2 * variance) / len(items)
