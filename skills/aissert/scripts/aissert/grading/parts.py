"""Splits what is too long for one reply, or for one call."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

MOST_FACTS = 25
MOST_CHARACTERS = 6000  # of output, for one call of the extractor
MOST_EVIDENCE = 100_000  # characters that a judge reads in one call
_FEWEST_TO_HALVE = 8  # facts
# The places to cut, best first: before a heading; after a paragraph, line, sentence or word.
_CUTS = [
    re.compile(pattern)
    for pattern in (r"\n(?=#{1,6} )", r"\n\s*\n", r"\n", r"[.!?]\s|[\u3002\uff01\uff1f]", r"\s")
]


class Section(NamedTuple):
    """A labelled part of what a judge reads. `source` says where it is from."""

    header: str
    body: str
    source: str = ""


def packed(sections: Iterable[Section]) -> list[list[Section]]:
    """In order, in groups that each fit one call. A section that is cut repeats its header."""
    groups: list[list[Section]] = [[]]
    room = MOST_EVIDENCE
    for section in sections:
        for body in pieces(section.body, MOST_EVIDENCE):
            if groups[-1] and len(section.header) + len(body) > room:
                groups.append([])
                room = MOST_EVIDENCE
            groups[-1].append(section._replace(body=body))
            room -= len(section.header) + len(body)
    return groups


def halves(payload: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Two payloads that together ask the same, or none if this one is small already."""
    if "output" not in payload:
        facts, middle = payload["facts"], len(payload["facts"]) // 2
        both = (facts[:middle], facts[middle:]) if len(facts) > _FEWEST_TO_HALVE else ()
        return [{**payload, "facts": some} for some in both]
    text = payload["output"].strip()
    for pattern in _CUTS[:-1]:  # never within a sentence
        if places := [match.end() for match in pattern.finditer(text) if match.end() < len(text)]:
            at = min(places, key=lambda place: abs(2 * place - len(text)))
            if len(text) // 4 <= at <= 3 * len(text) // 4:
                return [{**payload, "output": t} for t in dict.fromkeys((text[:at], text[at:]))]
    if len(text) < MOST_CHARACTERS // 10:
        return []
    at = _cut(text, len(text) // 4, len(text) // 2)
    return [{**payload, "output": half} for half in dict.fromkeys((text[:at], text[at:]))]


def batches(facts: Sequence[T]) -> list[list[T]]:
    """As few as will do, and of about one size."""
    count = -(-len(facts) // MOST_FACTS)
    return [
        list(facts[len(facts) * n // count : len(facts) * (n + 1) // count]) for n in range(count)
    ]


def parts_of(text: str) -> list[str]:
    """The pieces to give the extractor: none blank, and none twice."""
    return list(dict.fromkeys(filter(str.strip, pieces(text))))


def pieces(text: str, most: int = MOST_CHARACTERS) -> Iterator[str]:
    """Joined, they are the whole text."""
    start = 0
    while len(text) - start > most:
        end = _cut(text, start + most // 2, start + most)
        yield text[start:end]
        start = end
    yield text[start:]


def _cut(text: str, earliest: int, latest: int) -> int:
    for pattern in _CUTS:
        if places := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return places[-1]
    return latest
