"""Finds a passage word for word, whatever its case, spacing, typographic marks and emphasis."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from .rewriting import Rewritten, Span

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f"
_MARKS = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u2032", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
        **dict.fromkeys(_INVISIBLE, ""),
        **dict(zip("\uff0c\uff1a\uff1b\uff01\uff1f\uff08\uff09", ",:;!?()")),
        "\u2026": "...",
    }
)
# Patterns that few runs need are strings: a class of this size takes milliseconds to compile.
EMPHASIS = r"[*_`]+|~~"
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han: a quote may end at any character.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af"
)
_INSIDE_NUMBER = re.compile(
    r"(?<=\d)(?=[.,:]\d)|(?<=\d[.,:])(?=\d)|(?<=[^\w-][-.])(?=\d)|(?<=[^\w-]-)(?=[$€£¥]\d)"
)
_BESIDE_NOT = re.compile(r"(?<=n)(?='t\b)|(?<=\bun-)|(?<=\bnon-)", re.IGNORECASE)
_BLOCK = 4096
_SCANS_BEFORE_INDEX = 100  # which cost about as much as the index does


@lru_cache(maxsize=128)  # a quote is folded again at each step of its trial
def fold(text: str) -> str:
    """Drop what a faithful copy may differ in: case, spacing, encodings, marks and emphasis."""
    return " ".join(re.sub(EMPHASIS, drop_emphasis, _fold_letters(text)).split())


def _fold_letters(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFD", text.translate(_MARKS))
    return unicodedata.normalize("NFC", text.casefold())


def plain_marks(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(_MARKS))


def drop_emphasis(match: re.Match[str]) -> str:
    text, start = match.string, match.start()
    before, after = text[start - 1 : start], text[match.end() : match.end() + 1]
    joins_digits = before.isdigit() and after.isdigit()
    in_name = match[0] == "_" and before.isalnum() and after.isalnum()
    stands_alone = before == after == " " and _follows_digit(text, start)
    return match[0] if joins_digits or in_name or stands_alone else ""


def _follows_digit(text: str, at: int) -> bool:
    while at and text[at - 1].isspace():
        at -= 1
    return text[at - 1 : at].isdigit()


def respell(view: Rewritten, spell: Callable[[str], str]) -> None:
    """Apply a change of characters. Only the few that change a length are taken one by one."""
    if not view.text.isascii():
        used = sorted(character for character in set(view.text) if not character.isascii())
        joining = "".join(filter(_joins, used))
        resized = "".join(character for character in used if len(spell(character)) != 1)
        patterns = [f"(?s:.)[{joining}]+"] if joining else []
        patterns += [f"[{resized}]"] if resized else []
        if patterns:
            view.replace("|".join(patterns), lambda match: spell(match[0]))
    view.text = spell(view.text)


def _joins(character: str) -> bool:
    is_jamo = "\u1160" <= character <= "\u11ff"
    return is_jamo or character in _INVISIBLE or unicodedata.category(character)[0] == "M"


def cuts(text: str, at: int) -> bool:
    """Whether this place is inside a word or a number, or parts one from its negation."""
    if not 0 < at < len(text):
        return False
    before, after = text[at - 1], text[at]
    if before.isspace() or after.isspace():
        return False
    if _INSIDE_NUMBER.match(text, at) or _BESIDE_NOT.match(text, at):
        return True
    if before.isdigit() and after.isdigit():
        return True
    return _in_word(before) and _in_word(after)


def _in_word(character: str) -> bool:
    if character.isascii():
        return character.isalnum()
    return unicodedata.category(character)[0] in "LNM" and not re.match(f"[{UNSPACED}]", character)


class FoldedText:
    """A text as `fold` gives it, in which phrases are looked up as whole words and numbers."""

    def __init__(self, text: str) -> None:
        self._view = view = Rewritten(text)
        respell(view, _fold_letters)
        view.replace(EMPHASIS, drop_emphasis)
        view.replace(r"\s\s+", lambda _: " ")
        self._text = " " + re.sub(r"[^\S ]", " ", view.text)
        self._scans = 0

    def holds(self, phrase: str) -> bool:
        return any(self.find(phrase))

    def find(self, phrase: str) -> Iterator[Span]:
        """Its places in the original text, in order. A phrase of marks alone has none."""
        needle, text, start = _fold_letters(fold(phrase)), self._text, 0  # twice, as the text was
        if not any(map(str.isalnum, needle)):
            return
        for earliest, latest in self._stretches(needle):
            start = max(start, earliest)
            while (found := text.find(needle, start, latest)) >= 0:
                start, end = found + 1, found + len(needle)
                if not (cuts(text, found) or cuts(text, end)):
                    start = end
                    yield self._view.origin(found - 1, end - 1)

    def _stretches(self, needle: str) -> list[Span]:
        """Where it may be. A long text that is searched often is searched near the rarest word."""
        self._scans += 1
        whole_words = needle.split()[1:-1]
        if not whole_words or self._scans < _SCANS_BEFORE_INDEX or len(self._text) < 8 * _BLOCK:
            return [(0, len(self._text))]
        blocks = min((self._blocks.get(word, []) for word in whole_words), key=len)
        return [(start - len(needle), end + len(needle)) for start, end in blocks]

    @cached_property
    def _blocks(self) -> dict[str, list[Span]]:
        blocks = defaultdict(list)
        for block in re.finditer(rf".{{1,{_BLOCK}}}[^ ]*", self._text):
            span = block.span()
            for word in set(block[0].split()):
                blocks[word].append(span)
        return blocks
