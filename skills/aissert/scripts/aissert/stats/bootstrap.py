"""Percentile intervals from resampling cases, whose decisions are right or wrong together.

A resample is only a count for each case. The forecasts are sorted once, and each statistic is a
weighted sum over them, which Python does in C.
"""

from __future__ import annotations

import math
import random
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, compress
from operator import itemgetter, mul

from .calibration import Forecast, bin_edges
from .noise import percentile

Interval = tuple[float, float]
Statistic = Callable[[Sequence[int]], "float | None"]  # of how often each case was drawn

_SEED = 0


def intervals(statistics: Sequence[Statistic], cases: int, draws: int) -> list[Interval | None]:
    """Each statistic's 95% interval. The same data gives the same one."""
    samples: list[list[float]] = [[] for _ in statistics]
    for counts in _resamples(cases, draws):
        for statistic, sample in zip(statistics, samples):
            if (value := statistic(counts)) is not None:
                sample.append(value)
    return [(percentile(s, 0.025), percentile(s, 0.975)) if s else None for s in samples]


def rate(hits: Sequence[int], tries: Sequence[int]) -> Statistic:
    """All hits over all tries, given each case's own."""
    above, below = _weighted_sum(hits), _weighted_sum(tries)
    return lambda counts: above(counts) / total if (total := below(counts)) else None


def calibration_error(cases: Sequence[Sequence[Forecast]]) -> Statistic:
    rows = sorted((*forecast, index) for index, case in enumerate(cases) for forecast in case)
    # A spare row with no gap ends the last bin, and makes `pick` give a tuple even for one row.
    gaps = [*(probability - right for probability, right, _ in rows), 0.0]
    pick = itemgetter(*(index for _, _, index in rows), 0)

    def statistic(counts: Sequence[int]) -> float | None:
        weights = pick(counts)
        before = list(accumulate(weights, initial=0))
        gap_before = list(accumulate(map(mul, weights, gaps), initial=0.0))
        total, marks = before[len(rows)], []
        for edge in bin_edges(total):  # it may fall among the copies of one row
            row = bisect_right(before, edge, hi=len(gaps)) - 1
            marks.append(gap_before[row] + (edge - before[row]) * gaps[row])
        return math.fsum(abs(b - a) for a, b in zip(marks, marks[1:])) / total if total else None

    return statistic


def _weighted_sum(values: Sequence[int]) -> Callable[[Sequence[int]], int]:
    distinct = set(values)
    if len(distinct) == 1:
        return lambda counts: values[0] * len(values)
    if distinct == {0, 1}:
        return lambda counts: sum(compress(counts, values))
    return lambda counts: sum(map(mul, counts, values))


def _resamples(cases: int, draws: int) -> Iterator[list[int]]:
    chance, words = random.Random(_SEED), struct.Struct(f"<{cases}I")
    for _ in range(draws if cases else 0):
        counts = [0] * cases
        for word in words.unpack(chance.randbytes(words.size)):
            counts[word % cases] += 1
        yield counts
