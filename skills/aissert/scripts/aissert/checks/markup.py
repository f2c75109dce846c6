"""Finds a passage as a reader sees it: across table cells, list marks, links, tags and escapes.

The text and the quote are cut into tokens. The quote may leave out a token that is markup, and may
put a separator where the text has a new line or cell. All else must be the same, so a list's number
or a link's address may be dropped, but not changed.
"""

from __future__ import annotations

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .folding import EMPHASIS, UNSPACED, cuts, drop_emphasis, plain_marks, respell
from .rewriting import Rewritten, Span

_HEX = "[0-9a-fA-F]"
# Any number of backslashes, since JSON may have been put in JSON.
_ESCAPE = rf"\\+(?:u[dD][89abAB]{_HEX}{{2}}\\+u{_HEX}{{4}}|u{_HEX}{{4}}|[nrtf])?"
_ENTITY = r"&#?\w{1,32};"

_LOWER, _UPPER = "a-zß-öø-ÿα-ωа-я", "A-ZÀ-ÖØ-ÞΑ-ΩА-Я"
# Where a page's cells ran together: GolfJune, 2024Golf, USAGolf and Golf12, but not nonSmoking.
_GLUE = (
    rf"(?=[{_UPPER}])(?:"
    rf"(?<=\w[{_LOWER}]{{2}})(?<!\bno[nt])(?<!No[nt])(?<!\b[Dd]is)(?<!\b[Aa]nti)()"
    rf"|(?:(?<=\d)|(?<=[{_UPPER}]{{2}})(?<!\bUN)(?<!\bNO[NT]))(?=.[{_LOWER}]{{2}})()"
    rf"|.[{_LOWER}]{{2,}}(?=\d)())"
)
_TAG = (
    r"</?(?:a|b|blockquote|br|code|dd|details|div|dl|dt|em|h[1-6]|hr|i|img|kbd|li|mark|ol|p|pre"
    r"|section|small|span|strong|summary|table|tbody|td|th|thead|tr|u|ul)"
    r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
)
_ADDRESS = r"""\((?:[^\s()]|\([^\s()]*\))+(?: "[^"\n]*")?\)"""
_BOX = r"\[[ x]\]"
_BULLETS = "•◦▪▫‣⁃●○■□·"
_ACCENTS = (
    "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0981-\u0dff"  # not in \w
)
_LETTER = rf"[^\W_{UNSPACED}]"
_TOKEN = (
    rf"(?:(?<![\w-])-[$€£¥]?\.?(?=\d)|(?<![\w.])\.(?=\d))?{_LETTER}+"
    rf"(?:(?:(?<=\d)[.,:](?=\d)|(?<=[nN])'(?=[tT]\b)){_LETTER}+|[{_ACCENTS}]{_LETTER}*)*"
    rf"|(?i:{_TAG}|{_BOX})|(?:(?<=\])|(?=\(https?:)){_ADDRESS}|-{{3,}}|\|\||\S"
)
_MARKUP = "(?im)" + "|".join(
    (
        r"^[-=:| \t\r]+$",  # a rule
        r"^[ \t>]*```.*",
        rf"^(?:[ \t>{_BULLETS}]|(?:[-+*]|#{{1,6}}|\(?(?:\d{{1,3}}|[a-z])[.)]|{_BOX})(?=\s))+",
        r"(?<!\|)\|(?!\|)",
        _TAG,
        r"(?<=[\s.,;])\[\d{1,3}\]|\[\^\w+\]",  # a footnote
        r"!?\[(?=[^\[\]]*\][(\[])",
        rf"\](?:{_ADDRESS}|\[[^\[\]\n]*\])",
        rf"""\.(?![^\s"')|<])|["'。「」『』{_BULLETS}]|(?<=\s)#+[ \t]*$""",
    )
)
_BREAK = r"[\n\r\t\f|•·]|</?\w"
_MOST_MARKUP = 200  # tokens in a row; the rule under a wide table has about 100
_SEPARATORS = frozenset(f".,;:-|。、{_BULLETS}") | {"---"}


def unescape(text: str) -> str:
    """Without the escapes of JSON, Markdown and HTML."""
    return _unescaped(text).text


def _unescaped(text: str) -> Rewritten:
    view = Rewritten(text)
    if "\\" in text:
        view.replace(_ESCAPE, _escaped_character)
    if "&" in view.text:
        from html import unescape as entity

        view.replace(_ENTITY, lambda match: entity(match[0]))
    return view


def _escaped_character(match: re.Match[str]) -> str:
    code = match[0].replace("\\", "")
    if code.startswith("u"):
        return bytes.fromhex(code.replace("u", "")).decode("utf-16-be", "replace")
    if code:
        return "\t" if code == "t" else "\n"
    return "\\" if match.string[match.end() : match.end() + 1].isalnum() else ""


def _readable(text: str) -> Rewritten:
    view = _unescaped(text)
    respell(view, plain_marks)
    view.replace(EMPHASIS, lambda match: "```" if match[0] == "```" else drop_emphasis(match))
    view.replace(_GLUE, lambda _: "\t")
    return view


def _key(token: str) -> str:
    return "---" if token.startswith("---") else token.casefold()


def _wanted(quote: str) -> list[str]:
    """A quote's tokens, less its quotation marks. A lone one after a digit is a unit: 5"."""
    text = _readable(quote).text
    units = {mark for mark in "\"'" if text.count(mark) == 1 and re.search(rf"\d{mark}", text)}
    dropped = set("\"'「」『』") - units
    tokens = [_key(token) for token in re.findall(_TOKEN, text) if token not in dropped]
    while tokens and tokens[-1] in _SEPARATORS:
        tokens.pop()
    return tokens


class MarkedUpText:
    """A text as tokens. Making one reads the whole text; a look-up reads little of it."""

    def __init__(self, text: str) -> None:
        self._original = text
        self._view = _readable(text)
        self._is_markup = bytearray(len(self._view.text))
        for match in re.finditer(_MARKUP, self._view.text):
            self._is_markup[match.start() : match.end()] = b"\1" * len(match[0])
        self._starts, self._ends = array("l"), array("l")
        self._keys: list[str] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, match in enumerate(re.finditer(_TOKEN, self._view.text)):
            key = _key(match[0])
            self._keys.append(key)
            self._places[key].append(index)
            self._starts.append(match.start())
            self._ends.append(match.end())

    def find(self, quote: str) -> Iterator[Span]:
        """Its places in the original text, in order."""
        wanted = _wanted(quote)
        words = [n for n, token in enumerate(wanted) if token[-1].isalnum() or token[0].isalnum()]
        if not words:
            return
        rarest = min(words, key=lambda n: len(self._places.get(wanted[n], ())))
        before, after, taken = wanted[:rarest][::-1], wanted[rarest + 1 :], -1
        for anchor in self._places.get(wanted[rarest], ()):
            first = self._walk(anchor, before, -1) if anchor > taken else None
            last = None if first is None or first <= taken else self._walk(anchor, after, 1)
            if first is None or last is None:
                continue
            span = self._starts[first], self._ends[last]
            if any(cuts(self._view.text, edge) for edge in span):
                continue
            span = self._view.origin(*span)
            # One word is too little to tell glued text from a name: Java is not in JavaScript.
            if len(words) > 1 or not any(cuts(self._original, edge) for edge in span):
                taken = last
                yield span

    def _walk(self, anchor: int, wanted: Sequence[str], step: int) -> int | None:
        """The token at which `wanted` ends, read from beside the anchor in one direction."""
        reached = {anchor}
        for token in wanted:
            following: set[int] = set()
            for last in reached:
                ahead = self._ahead(last, step)
                following.update(index for index in ahead if self._keys[index] == token)
                if token in _SEPARATORS and (not ahead or self._is_break(last, ahead[-1])):
                    following.add(last)
            if not following:
                return None
            reached = following
        return min(reached) if step > 0 else max(reached)

    def _ahead(self, last: int, step: int) -> list[int]:
        """The tokens that may come next: any markup, and the one after it."""
        ahead = []
        for index in range(last + step, len(self._keys) if step > 0 else -1, step)[:_MOST_MARKUP]:
            ahead.append(index)
            if not self._is_markup[self._starts[index]]:
                break
        return ahead

    def _is_break(self, one: int, other: int) -> bool:
        first, last = sorted((one, other))
        between = self._view.text[self._starts[first] : self._starts[last]]
        return bool(re.search(_BREAK, between))
