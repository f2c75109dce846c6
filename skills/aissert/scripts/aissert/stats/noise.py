"""How low a run of an unchanged skill may fall by chance."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

from .student import quantile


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
