"""Splits what is too long for one reply."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

MOST_FACTS = 25
MOST_CHARACTERS = 6000
# The places to cut, best first: before a heading; after a paragraph, line, sentence or word.
_CUTS = [
    re.compile(pattern)
    for pattern in (r"\n(?=#{1,6} )", r"\n\s*\n", r"\n", r"[.!?]\s|[\u3002\uff01\uff1f]", r"\s")
]


def batches(facts: Sequence[T]) -> list[list[T]]:
    """As few as will do, and of about one size."""
    count = -(-len(facts) // MOST_FACTS)
    return [
        list(facts[len(facts) * n // count : len(facts) * (n + 1) // count]) for n in range(count)
    ]


def parts_of(text: str) -> list[str]:
    """The pieces to give the extractor: none blank, and none twice."""
    return list(dict.fromkeys(filter(str.strip, pieces(text))))


def pieces(text: str) -> Iterator[str]:
    """Joined, they are the whole text."""
    start = 0
    while len(text) - start > MOST_CHARACTERS:
        end = _cut(text, start + MOST_CHARACTERS // 2, start + MOST_CHARACTERS)
        yield text[start:end]
        start = end
    yield text[start:]


def _cut(text: str, earliest: int, latest: int) -> int:
    for pattern in _CUTS:
        if places := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return places[-1]
    return latest
