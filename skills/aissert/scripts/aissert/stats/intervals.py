"""95% intervals for rates whose facts come in clusters, one to an item.

It is a Wilson interval on an effective number of facts: as many as the spread between items
justifies, with Student's allowance for having few items. Items that happen to agree would claim
too many, so the number is capped as if the facts of one item were correlated by `_ASSUMED`.
`scripts/simulate.py` measures the coverage.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .student import quantile

_Z = 1.959964
_ASSUMED = 0.3
_MOST_ITEMS = 100_000
_PLACES = 6


@dataclass(frozen=True)
class Cluster:
    """One item's rate, over `size` facts. Iterations repeat the facts, and add none."""

    rate: float
    size: float
    weight: float = 1.0


@dataclass(frozen=True)
class _Sample:
    items: int
    mean: float
    variance: float  # of an item's rate
    facts_per_item: float  # effective, under the assumed correlation


def interval(clusters: Sequence[Cluster]) -> tuple[float, float]:
    return _bounds(_summarize(clusters))


def items_needed(clusters: Sequence[Cluster], threshold: float) -> int | None:
    """About how many such items would leave `threshold` outside the interval."""
    sample = _summarize(clusters)
    items = sample.items
    while items <= _MOST_ITEMS:
        low, high = _bounds(replace(sample, items=items))
        if not low < threshold < high:
            return items
        items = max(items + 1, round(items * 1.15))
    return None


def mean_of_two(
    first: tuple[float, float, float], second: tuple[float, float, float]
) -> tuple[float, float]:
    """The interval of the mean of two independent rates, each given as (value, low, high)."""
    middle = (first[0] + second[0]) / 2
    below, above = (math.hypot(first[0] - first[i], second[0] - second[i]) / 2 for i in (1, 2))
    return round(middle - below, _PLACES), round(middle + above, _PLACES)


def _summarize(clusters: Sequence[Cluster]) -> _Sample:
    count, total = len(clusters), math.fsum(cluster.weight for cluster in clusters)
    mean = min(math.fsum(c.rate * c.weight for c in clusters) / total, 1.0)
    squares = math.fsum((c.weight * count / total * (c.rate - mean)) ** 2 for c in clusters)
    share = math.fsum(
        (c.weight / total) ** 2 * (_ASSUMED + (1 - _ASSUMED) / max(c.size, 1)) for c in clusters
    )
    variance = squares / (count - 1) if count > 1 else 0.0
    return _Sample(count, mean, variance, 1 / (share * count))


def _bounds(sample: _Sample) -> tuple[float, float]:
    items, mean = sample.items, sample.mean
    facts = items * sample.facts_per_item if items > 1 else 1.0
    if items > 1 and sample.variance > 1e-15:
        allowance = (_Z / quantile(0.975, items - 1)) ** 2
        facts = min(facts, max(mean * (1 - mean) * items / sample.variance * allowance, 1.0))
    low, high = _wilson_low(mean, facts), 1 - _wilson_low(1 - mean, facts)
    return round(low, _PLACES), round(high, _PLACES)


def _wilson_low(rate: float, count: float) -> float:
    pull = _Z**2 / count
    reach = _Z * math.sqrt(rate * (1 - rate) / count + pull / (4 * count))
    low = (rate + pull / 2 - reach) / (1 + pull)
    # Wilson's bound is too near a rate that rests on a handful of events; Poisson's is not.
    events = rate * count
    if 0 < events < 10:
        low = min(low, events * max(1 - 1 / (9 * events) - 1.645 / (3 * events**0.5), 0) ** 3 / count)
    return max(low, 0.0)
