"""Finds a model's quote in the text that it claims to come from."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from .folding import FoldedText, fold
from .markup import MarkedUpText, unescape
from .rewriting import Span
from .small_words import is_function_word, negates_what_follows, negates_what_precedes

Place = tuple[Span, ...]  # a span for each part of a quote

_DOTS = r"(?:\.{3,}|…+|\. \. \.)"
_ELLIPSIS = rf"\[ ?{_DOTS} ?\]|\( ?{_DOTS} ?\)|{_DOTS}"
_QUOTATION_MARKS = "\"'“”‘’„«»「」『』"
_STOPS = ".,;:!。、，；：！।"
_CLAUSE_END = r"[.,;:!?|()。、，；！？](?!\d)|\n(?![ \t]*[a-z])"
_NEAR_CHARACTERS, _NEAR_WORDS, _NEAR_UNSPACED = 80, 3, 4
_WORD = r"(?:[^\W_]|[\u0900-\u0963\u0e31-\u0e4e])+"  # with the vowel signs of Hindi and Thai


class QuoteSource:
    """A text that quotes are looked up in. Nothing is prepared until a quote needs it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._firsts: dict[str, Place] = {}

    def holds(self, quote: str) -> bool:
        """Whether the quote stands in the text, as whole words and numbers."""
        return bool(self.first_place(quote))

    def first(self, quote: str) -> Span | None:
        """The first of `spans`."""
        return next(iter(self.first_place(quote)), None)

    def first_place(self, quote: str) -> Place:
        """Empty if there is none."""
        if quote not in self._firsts:
            self._firsts[quote] = next(self.places(quote), ())
        return self._firsts[quote]

    def spans(self, quote: str) -> list[Span]:
        """The span of each part of each place, in order."""
        return sorted({span for place in self.places(quote) for span in place})

    def places(self, quote: str) -> Iterator[Place]:
        """Where the quote stands, by the strictest reading that finds it anywhere.

        So "Red." is not also found in "Red wine", if the text has both.
        """
        for reading in self._readings(quote):
            if place := next(reading, None):
                yield place
                yield from reading
                return

    def has_line(self, quote: str) -> bool:
        """Whether a line of the text has the quote's words, and no other."""
        return _words(quote) in self._lines

    @cached_property
    def _folded(self) -> FoldedText:
        return FoldedText(self._text)

    @cached_property
    def _marked_up(self) -> MarkedUpText:
        return MarkedUpText(self._text)

    @cached_property
    def _lines(self) -> frozenset[tuple[str, ...]]:
        return frozenset(map(_words, self._text.splitlines()))

    def _readings(self, quote: str) -> Iterator[Iterator[Place]]:
        yield zip(self._folded.find(quote))
        plain = unescape(quote)
        if plain != quote:
            yield zip(self._folded.find(plain))
        parts = [_trimmed(part) for part in re.split(_ELLIPSIS, _unquoted(plain))]
        open_ends = not parts[0], not parts[-1]
        parts = [part for part in parts if part]
        if len(parts) == 1 and not any(open_ends):
            yield zip(self._folded.find(parts[0]))
            yield zip(self._marked_up.find(parts[0]))
        elif parts and any(map(str.isalnum, plain)):
            found = [list(self._folded.find(part)) for part in parts]
            yield self._in_order(found, *open_ends)
            found = [sorted({*spans, *self._marked_up.find(p)}) for p, spans in zip(parts, found)]
            yield self._in_order(found, *open_ends)

    def _in_order(
        self, found: Sequence[Sequence[Span]], open_start: bool, open_end: bool
    ) -> Iterator[Place]:
        """Each shortest run of the parts, if no ellipsis in it hides a negation."""
        text = self._text
        runs: list[Place] = [(span,) for span in found[0]]
        for spans in found[1:]:
            nearest = {bisect_left(spans, (run[-1][1], 0)): run for run in runs}
            runs = [(*run, spans[n]) for n, run in nearest.items() if n < len(spans)]
        for run in runs:
            gaps = [(one[1], other[0]) for one, other in zip(run, run[1:])]
            before = [*gaps, (0, run[0][0])] if open_start else gaps
            after = [*gaps, (run[-1][1], len(text))] if open_end else gaps
            if not (
                any(_ends_in_negation(text, *gap) for gap in before)
                or any(_starts_with_negation(text, *gap) for gap in after)
            ):
                yield run


@lru_cache(maxsize=16)
def source_of(text: str) -> QuoteSource:
    """The same source for the same text, so that it is prepared once."""
    return QuoteSource(text)


def says_enough(quote: str, fact: str, text: str) -> bool:
    """Whether a quote could show a fact: "42" or "No" could, "of the" could not.

    Function words are enough for a fact that has no others, and where they are a whole line.
    """
    words = _words(quote)
    if not all(map(is_function_word, words)):
        return True
    if not words:
        return False
    bare = _trimmed(quote)
    is_name = bare.isupper() and bare != "I" and bare in re.findall(r"(?<=\w )\w+", fact)  # grade A
    return is_name or all(map(is_function_word, _words(fact))) or source_of(text).has_line(quote)


@lru_cache(maxsize=128)
def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(_WORD, fold(unescape(text))))


def _unquoted(quote: str) -> str:
    inside = quote.strip()
    closed = inside.rstrip(_STOPS)
    if closed and closed[0] in _QUOTATION_MARKS and closed[-1] in _QUOTATION_MARKS:
        return closed[1:-1]
    return inside


def _trimmed(part: str) -> str:
    """Without the marks that a model puts round a passage. The dot of ".5" is not one."""
    part = re.sub(rf"^(?:[-•|{_STOPS}](?:\s+|$))+", "", _unquoted(part).strip())
    return part.rstrip(f"{_STOPS} \n") if part.strip(_QUOTATION_MARKS) else ""


def _starts_with_negation(text: str, start: int, end: int) -> bool:
    near = text[start : min(end, start + _NEAR_CHARACTERS)]
    return negates_what_precedes(fold(re.split(_CLAUSE_END, near)[0]))


def _ends_in_negation(text: str, start: int, end: int) -> bool:
    # The next part's first character tells a wrapped line from a new one.
    near = text[max(start, end - _NEAR_CHARACTERS) : end + 1]
    words = fold(unescape(re.split(_CLAUSE_END, near)[-1][:-1])).split()[-_NEAR_WORDS:]
    is_unspaced = len(words) == 1 and not words[0].isascii() and not text[end - 1].isspace()
    return negates_what_follows(words[0][-_NEAR_UNSPACED:] if is_unspaced else " ".join(words))
