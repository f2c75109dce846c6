"""Finds a model's quote in the text that it claims to come from."""

from __future__ import annotations

import re
import unicodedata
from functools import cached_property

_MARKS = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u2032", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f", ""),
        **dict(zip("\uff0c\uff1a\uff1b\uff01\uff1f\uff08\uff09", ",:;!?()")),
        "\u2026": "...",
    }
)
_EMPHASIS = re.compile(r"[*_`]+|~~")
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han: a quote may end at any character.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af]"
)
_INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[.,:]\d)|(?<=\d[.,:])(?=\d)|(?<=[^\w-][-.])(?=\d)")
_BEFORE_NOT = re.compile(r"(?<=n)(?='t\b)")


def fold(text: str) -> str:
    """Drop what a faithful copy may differ in: case, spacing, encodings, marks and emphasis."""
    if not text.isascii():
        text = unicodedata.normalize("NFD", text.translate(_MARKS))
    text = unicodedata.normalize("NFC", text.casefold())
    return " ".join(_EMPHASIS.sub(_drop_emphasis, text).split())


def _drop_emphasis(match: re.Match[str]) -> str:
    before = match.string[match.start() - 1 : match.start()]
    after = match.string[match.end() : match.end() + 1]
    joins_digits = before.isdigit() and after.isdigit()
    in_name = match[0] == "_" and before.isalnum() and after.isalnum()
    stands_alone = before == after == " " and match.string[: match.start()].rstrip()[-1:].isdigit()
    return match[0] if joins_digits or in_name or stands_alone else ""


def locate(text: str, quote: str) -> tuple[int, int] | None:
    """Where to highlight a quote. Looser than `QuoteSource.holds`, and never used for a verdict."""
    exact = text.find(quote)
    if quote.strip() and exact >= 0 and not _cuts(f" {text} ", exact + 1):
        return exact, exact + len(quote)
    words = re.findall(r"[^\W_]+", quote)
    match = re.search(r"[\W_]*".join(words), text, re.IGNORECASE) if words else None
    return match.span() if match else None


class QuoteSource:
    """A text that quotes are looked up in."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _folded(self) -> str:
        return f" {fold(self._text)} "

    def holds(self, quote: str) -> bool:
        """Whether the quote says something, and stands in the text as whole words and numbers."""
        needle = fold(quote)
        if not any(map(str.isalnum, needle)):
            return False
        start = self._folded.find(needle)
        while start >= 0:
            if not (_cuts(self._folded, start) or _cuts(self._folded, start + len(needle))):
                return True
            start = self._folded.find(needle, start + 1)
        return False


def _cuts(text: str, at: int) -> bool:
    before, after = text[at - 1], text[at]
    if " " in (before, after):
        return False
    if _INSIDE_NUMBER.match(text, at) or _BEFORE_NOT.match(text, at):
        return True
    if before.isdigit() and after.isdigit():
        return True
    return _in_word(before) and _in_word(after)


def _in_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LNM" and not _UNSPACED.match(character)
