"""The bullets and numbers of a Word file's lists, which the file counts and does not spell out."""

from __future__ import annotations

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from .parts import value_at

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_MOST_LEVELS = 9
_NO_LEVEL = Element("lvl")


class ListMarks:
    """Ask it about each paragraph once, in order."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iterfind("style")}
        self._lists = {entry.get("numId"): entry for entry in numbering.iterfind("num")}
        self._levels = {
            (kind.get("abstractNumId"), int(level.get("ilvl", 0))): level
            for kind in numbering.iterfind("abstractNum")
            for level in kind.iterfind("lvl")
        }
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def before(self, paragraph: Element) -> str:
        name, depth = self._setting(paragraph, "numId"), int(self._setting(paragraph, "ilvl") or 0)
        if name not in self._lists:
            return ""
        kind = value_at(self._lists[name], "abstractNumId")
        level = self._levels.get((kind, depth), _NO_LEVEL)
        if value_at(level, "numFmt") == "bullet":
            return "- "
        counts = self._count(name, kind, depth)

        def number(place: re.Match[str]) -> str:
            above = self._levels.get((kind, int(place[1]) - 1), _NO_LEVEL)
            count = counts.get(int(place[1]) - 1, int(value_at(above, "start", "1")))
            return _spelled(count, value_at(above, "numFmt"))

        mark = re.sub(r"%(\d)", number, value_at(level, "lvlText")[:100])
        return f"{mark} " if mark else ""

    def _count(self, name: str, kind: str, depth: int) -> dict[int, int]:
        """Lists of one kind count on from each other, unless one says where it starts."""
        counts = self._counts[kind]
        start = value_at(self._levels.get((kind, depth), _NO_LEVEL), "start", "1")
        counts[depth] = counts.get(depth, int(start) - 1) + 1
        if (name, depth) not in self._begun:
            self._begun.add((name, depth))
            own = f"lvlOverride[@ilvl='{depth}']/startOverride"
            counts[depth] = int(value_at(self._lists[name], own, str(counts[depth])))
        for deeper in range(max(depth, 0) + 1, _MOST_LEVELS):
            counts.pop(deeper, None)
        return counts

    def _setting(self, holder: Element, tag: str) -> str:
        """The paragraph's own, or else that of its style, or of a style that it is based on."""
        for _ in range(_MOST_LEVELS):
            if value := value_at(holder, f"pPr/numPr/{tag}"):
                return value
            style = value_at(holder, "pPr/pStyle" if holder.tag == "p" else "basedOn")
            if style not in self._styles:
                break
            holder = self._styles[style]
        return ""


def _spelled(count: int, style: str) -> str:
    text = str(count).zfill(2 if style == "decimalZero" else 1)
    if style.endswith("Letter") and 0 < count < 1000:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif style.endswith("Roman") and 0 < count < 4000:
        text = ""
        for worth, letters in _ROMAN:
            times, count = divmod(count, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
