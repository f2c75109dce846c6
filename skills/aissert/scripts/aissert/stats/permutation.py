"""Tests of whether two runs differ, on several metrics at once."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations
from operator import add

Vector = tuple[float, ...]

_MOST_EXACT = 20_000
_MOST_SPLITS = 1000
_DRAWS = 4999
_SEED = 0
_TIE = 1e-9
_LEVEL = 0.05


@dataclass(frozen=True)
class Significance:
    """One metric's test.

    `p_value` is two-sided. `p_loss` is one-sided, and allows for testing every metric. It is
    0.05 or less exactly if the summed difference is below minus `reach`.
    """

    p_value: float
    p_loss: float
    spread: float  # the standard deviation of the summed difference, if nothing changed
    reach: float = 0.0


def within_items(pairs: Sequence[tuple[Sequence[Vector], Sequence[Vector]]]) -> list[Significance]:
    """Test for a change on these items, by shuffling each one's iterations between the runs.

    A vector holds one iteration's metrics, higher being better, and 0 for one that the item lacks.
    """
    chance = random.Random(_SEED)
    return _test([_splits(before, after, chance) for before, after in pairs], chance)


def across_items(differences: Sequence[Vector]) -> list[Significance]:
    """Test for a change that would hold on other items, by flipping each difference's sign."""
    options = [[vector, tuple(-value for value in vector)] for vector in differences]
    return _test(options, random.Random(_SEED))


def smallest_p(iterations: Sequence[tuple[int, int]]) -> float:
    """The least that `p_loss` can be, with these numbers of iterations for each item."""
    return math.prod(1 / math.comb(before + after, before) for before, after in iterations)


def _splits(
    before: Sequence[Vector], after: Sequence[Vector], chance: random.Random
) -> list[Vector]:
    """After minus before, for each way to deal the iterations out. The real one is first."""
    pool, kept = [*after, *before], len(after)
    totals = [math.fsum(column) for column in zip(*pool)]
    deals: Sequence[Sequence[Vector]]
    if math.comb(len(pool), kept) <= _MOST_SPLITS:
        deals = list(combinations(pool, kept))
    else:
        deals = [after, *(chance.sample(pool, kept) for _ in range(_MOST_SPLITS - 1))]
    return [
        tuple(
            round(part / kept - (total - part) / len(before), 13)
            for part, total in zip(map(math.fsum, zip(*deal)), totals)
        )
        for deal in deals
    ]


def _test(options: Sequence[Sequence[Vector]], chance: random.Random) -> list[Significance]:
    """Compare the observed sum with the sums when each item takes one of its options at random.

    Each item's first option is the observed one.
    """
    observed = tuple(map(math.fsum, zip(*(item[0] for item in options))))
    spreads = [
        math.sqrt(math.fsum(vector[m] ** 2 / len(item) for item in options for vector in item))
        for m in range(len(observed))
    ]
    varied = [m for m, spread in enumerate(spreads) if spread > _TIE]
    if not varied:
        return [Significance(1.0, 1.0, 0.0) for _ in observed]
    sums = _distribution([item for item in options if len(set(item)) > 1], observed, chance)
    total = sum(sums.values())
    worst = [(min(vector[m] / spreads[m] for m in varied), ways) for vector, ways in sums.items()]
    so_far = accumulate(ways for _, ways in sorted(worst))
    edge = next(s for (s, _), ways in zip(sorted(worst), so_far) if ways > _LEVEL * total + _TIE)
    verdicts = []
    for m, value in enumerate(observed):
        as_far = sum(ways for vector, ways in sums.items() if abs(vector[m]) >= abs(value) - _TIE)
        as_bad = total
        if m in varied:
            as_bad = sum(ways for score, ways in worst if score <= value / spreads[m] + _TIE)
        reach = max(-edge, 0.0) * spreads[m]
        verdicts.append(Significance(as_far / total, as_bad / total, spreads[m], reach))
    return verdicts


def _distribution(
    options: Sequence[Sequence[Vector]], observed: Vector, chance: random.Random
) -> Counter[Vector]:
    """Every sum with its number of ways or, where they are too many, a seeded sample."""
    tallies = [Counter(item) for item in options]
    if math.prod(map(len, tallies)) <= _MOST_EXACT:
        sums = Counter({(0.0,) * len(observed): 1})
        for tally in tallies:
            so_far, sums = sums, Counter()
            for vector, ways in so_far.items():
                for option, times in tally.items():
                    sums[tuple(map(add, vector, option))] += ways * times
        return sums
    columns = [[0.0] * _DRAWS for _ in observed]
    for item in options:
        drawn = zip(*chance.choices(item, k=_DRAWS))
        columns = [list(map(add, column, values)) for column, values in zip(columns, drawn)]
    return Counter([observed, *zip(*columns)])
