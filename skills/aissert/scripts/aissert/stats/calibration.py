"""Whether stated probabilities mean anything: calibration, and what a threshold buys."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

Forecast = tuple[float, bool]  # a decision's probability, and whether it was right

_MOST_BINS = 10


@dataclass(frozen=True)
class Bin:
    size: int
    stated: float
    observed: float


def bin_edges(count: int) -> list[int]:
    """Where `count` sorted forecasts are cut into bins of equal size."""
    number = min(_MOST_BINS, count)
    return [index * count // number for index in range(number + 1)] if count else []


def bins(forecasts: Iterable[Forecast]) -> list[Bin]:
    ordered = sorted(forecasts)
    edges = bin_edges(len(ordered))
    return [
        Bin(end - start, *(math.fsum(part) / (end - start) for part in zip(*ordered[start:end])))
        for start, end in zip(edges, edges[1:])
    ]


def calibration_error(filled: Sequence[Bin]) -> float | None:
    """ECE: the mean gap between the stated probability and the share that was right."""
    gaps = math.fsum(b.size * abs(b.stated - b.observed) for b in filled)
    return gaps / sum(b.size for b in filled) if filled else None


def brier(forecasts: Sequence[Forecast]) -> float | None:
    """The Brier score of yes/no decisions: the mean squared error of their probabilities."""
    squares = math.fsum((probability - right) ** 2 for probability, right in forecasts)
    return squares / len(forecasts) if forecasts else None


@dataclass(frozen=True)
class Share:
    """How many of `total` decisions a threshold accepts, and how many of those are right."""

    total: int
    accepted: int
    right: int

    @property
    def coverage(self) -> Fraction | None:
        return Fraction(self.accepted, self.total) if self.total else None

    @property
    def precision(self) -> Fraction | None:
        return Fraction(self.right, self.accepted) if self.accepted else None


class Thresholds:
    """What is accepted when a decision needs at least some probability."""

    def __init__(self, forecasts: Iterable[Forecast]) -> None:
        ordered = sorted(forecasts)
        self._probabilities = [probability for probability, _ in ordered]
        self._right_below = list(accumulate((int(right) for _, right in ordered), initial=0))

    def distinct(self) -> list[float]:
        """Every threshold that makes a difference, rising."""
        return list(dict.fromkeys(self._probabilities))

    def at(self, threshold: float) -> Share:
        total, below = len(self._probabilities), bisect_left(self._probabilities, threshold)
        return Share(total, total - below, self._right_below[-1] - self._right_below[below])

    def widest(self, rising: Iterable[float], precision: Fraction, least: int = 1) -> float | None:
        """The threshold with the most coverage that reaches `precision` on `least` decisions."""
        for threshold in rising:
            share = self.at(threshold)
            if share.accepted >= least and share.right >= precision * share.accepted:
                return threshold
        return None
