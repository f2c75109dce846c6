"""The exact test of two classifiers on the same cases."""

from __future__ import annotations


def mcnemar(only_first: int, only_second: int) -> float:
    """The two-sided p-value, from how often each alone was right."""
    pairs = only_first + only_second
    ways, tail = 1, 0
    for taken in range(min(only_first, only_second) + 1):
        tail += ways
        ways = ways * (pairs - taken) // (taken + 1)
    return min(2 * tail / (1 << pairs), 1.0)
