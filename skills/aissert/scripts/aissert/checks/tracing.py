"""Traces every number and date in a rendered document to the files that it was made from."""

from __future__ import annotations

import html
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from ..core.errors import AissertError
from ..formats.fields import Fields
from .paths import Found
from .subject import CheckResult, Subject, read_file_names
from .values import is_number, listed

FIGURE = re.compile(
    r"(?P<date>(?<!\d)\d{4}-\d\d-\d\d(?!\d))"
    r"|(?<![A-Za-z0-9])(?<![A-Za-z0-9]_)(?<![A-Za-z0-9]__)(?<!\d\.)"  # P80 and a_1, but not _1_
    r"(?P<number>(?:(?<![\w%-])[-\u2212][$\u20ac\u00a3]?)?"
    r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,300})(?:\.\d{1,300})?|(?<![\w.])\.\d{1,300}))"
    r"(?P<exponent>[eE][-+\u2212]?\d{1,3}(?![A-Za-z0-9]))?(?P<percent> ?%)?",
    re.ASCII,
)
# What a reader does not see as a figure: markup, link targets, a list's own numbering, and the
# labels in a document's text.
_UNSEEN = re.compile(
    r"<(script|style)\b(?:(?!<\1\b).)*?</\1\s*>|<!--(?:(?!<!--).)*?-->"
    r"|</?[A-Za-z!][^<>]*>|(?<=\])\([^()\s]*\)"
    r"|&#?\w+;|^[ \t]*\d{1,3}(?:[.)](?= )|[\uff0e\uff09])"
    r"|^\[(?:Slide \d+[^]\n]*|Sheet: [^]\n]*)\]$|\[\^\d+\]",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
# Another script's digits, and its marks within them. Between ASCII digits, a wide comma is a pause.
_OTHER_DIGITS = re.compile(r"[^\D0-9](?:[\uff0c\uff0e\u066b\u066c](?=[^\D0-9]))?|[\uff05\u066a]")
_OTHER_MARKS = dict(zip("\uff0c\uff0e\uff05\u066c\u066b\u066a", ",.%,.%"))
_QUOTED_OR_COMMA = re.compile(r'"[^"]*"|,')
_CSV_HEADER = re.compile(r"(?=.*[^\W\d])(?!.*(?:\d,\d{3}|, |[{};|\t]))[^,]*,.*")


def figures(document: str, is_csv: bool = False) -> list[re.Match[str]]:
    """The numbers and dates that a reader sees, each at its offset in the document."""

    def blank(markup: re.Match[str]) -> str:
        shown = html.unescape(markup[0]) if markup[0][0] == "&" else ""
        return (shown if len(shown) == 1 else "").rjust(len(markup[0]))

    text = _in_ascii_digits(_cells_apart(document, is_csv))
    return list(FIGURE.finditer(_UNSEEN.sub(blank, text)))


def _in_ascii_digits(text: str) -> str:
    """Of the same length, so that offsets hold."""

    def plain(found: re.Match[str]) -> str:
        return "".join(_OTHER_MARKS.get(sign) or str(int(sign)) for sign in found[0])

    return text if text.isascii() else _OTHER_DIGITS.sub(plain, text)


def _cells_apart(text: str, is_csv: bool) -> str:
    """The text with a semicolon for each comma that parts two cells, so `100,200` is two numbers.

    In any other file, rows are the lines under a header such as `name,low,high` that are as wide.
    """
    lines, width = text.split("\n"), 0
    is_csv = is_csv and ("," in lines[0] or not re.search(r"[;\t]", lines[0]))
    for index, line in enumerate(lines):
        commas = _QUOTED_OR_COMMA.findall(line).count(",")
        if commas and (is_csv or commas == width):
            lines[index] = _QUOTED_OR_COMMA.sub(lambda m: ";" if m[0] == "," else m[0], line)
        else:
            width = commas if commas and len(line) < 2000 and _CSV_HEADER.match(line) else 0
    return "\n".join(lines)


def _is_csv(subject: Subject) -> bool:
    """The output has no name, but it may be the text of a file that has one."""
    names = (name for name, text in subject.files.items() if text == subject.text)
    return any(name.lower().endswith(".csv") for name in (subject.name, *names))


def _amount(figure: re.Match[str]) -> Decimal:
    written = figure["number"] + (figure["exponent"] or "")
    return Decimal(re.sub(r"[^\d.eE-]", "", written.replace("\u2212", "-")))


@dataclass(frozen=True)
class NumbersTrace:
    """Checks that every number and date comes from one of the `sources`.

    `ignore` lists figures that need no source, as the document writes them.
    """

    sources: tuple[str, ...]
    ignore: tuple[str, ...] = ()

    @classmethod
    def parse(cls, fields: Fields) -> NumbersTrace:
        return cls(read_file_names(fields, "sources", True), fields.texts("ignore"))

    def claim(self) -> tuple[str, str]:
        return "", f"take every number from {', '.join(self.sources)}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        ignored = set(map(_in_ascii_digits, self.ignore))
        shown = [f for f in figures(subject.text, _is_csv(subject)) if f[0] not in ignored]
        if not shown:
            raise AissertError(f"{subject.name} holds no number to trace")
        known = [fact for name in self.sources for fact in _facts(subject.open(name))]
        dates = {fact for fact in known if isinstance(fact, str)}
        amounts = sorted({fact for fact in known if not isinstance(fact, str)})
        faults = listed(
            f"{figure[0]} (line {_line(subject.text, figure)}) is in no source"
            for figure in shown
            if not (figure[0] in dates if figure["date"] else _traces(figure, amounts))
        )
        yield CheckResult(not faults, faults or f"all {len(shown)} numbers have a source")


def _line(document: str, figure: re.Match[str]) -> int:
    return document.count("\n", 0, figure.start()) + 1


def _facts(source: Subject) -> Iterator[str | Fraction]:
    """A source's dates and amounts."""
    content = source.content
    if isinstance(content, str):
        content = _cells_apart(content, _is_csv(source))
    for found in Found((), [content]).descendants():
        if is_number(found.value):
            yield Fraction(found.value)
        for text in (found.value, found.place[-1]):
            for figure in FIGURE.finditer(_in_ascii_digits(text)) if isinstance(text, str) else ():
                yield figure["date"] or Fraction(_amount(figure))


def _traces(figure: re.Match[str], amounts: Sequence[Fraction]) -> bool:
    """Whether some amount rounds to the figure, or to its share if it is a percentage."""
    written = _amount(figure)
    amount, half = Fraction(written), Fraction(10) ** int(written.as_tuple().exponent) / 2
    for scale in (1, 100) if figure["percent"] else (1,):
        index = bisect_left(amounts, (amount - half) / scale)
        if index < len(amounts) and amounts[index] <= (amount + half) / scale:
            return True
    return False
