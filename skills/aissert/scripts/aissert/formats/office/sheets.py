"""An Excel file: each sheet under its name, with a line for each row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from .cell_formats import BUILT_IN, formatted
from .drawings import drawn_lines
from .parts import Label, OfficeZip, labelled, row

_ESCAPE = re.compile(r"_x([0-9A-Ca-cE-Fe-f][0-9A-Fa-f]{3})_")
_COLUMN = re.compile(r"[A-Z]{1,3}")
_TRUE = ("1", "true")


def lines(office: OfficeZip) -> Iterator[str]:
    name, workbook = office.main("workbook")
    cells = _Cells(office, name, workbook)
    for entry in workbook.iterfind("sheets/sheet"):
        part = office.relations(name)[entry.attrib["r:id"]].part
        hidden = "" if entry.get("state", "visible") == "visible" else ", hidden"
        yield Label(f"[Sheet: {entry.get('name')}{hidden}]")
        yield from (row(cells.of(line)) for line in office.xml(part).iterfind("sheetData/row"))
        for drawing in office.related(part, "drawing"):
            yield from drawn_lines(office.xml(drawing), office, drawing)
        comments = office.related_xml(part, "comments").iterfind("commentList/comment")
        yield from labelled(
            "Comments", (f"{c.get('ref')}: {_string(t)}" for c in comments for t in c.iter("text"))
        )


class _Cells:
    def __init__(self, office: OfficeZip, name: str, workbook: Element) -> None:
        def is_set(path: str, key: str) -> bool:
            return any(found.get(key) in _TRUE for found in workbook.iterfind(path))

        styles = office.related_xml(name, "styles")
        codes = BUILT_IN | {
            int(own.attrib["numFmtId"]): own.get("formatCode", "")
            for own in styles.iterfind("numFmts/numFmt")
        }
        self._codes = {
            str(index): codes.get(int(style.get("numFmtId", 0)), "General")
            for index, style in enumerate(styles.iterfind("cellXfs/xf"))
        }
        self._strings = list(map(_string, office.related_xml(name, "sharedStrings").iterfind("si")))
        self._from_1904 = is_set("workbookPr", "date1904")
        self._is_uncalculated = is_set("calcPr", "fullCalcOnLoad")

    def of(self, line: Element) -> Iterator[str]:
        """A row's cells from column A on, the empty ones too."""
        done = 0
        for cell in line.iterfind("c"):
            letters = _COLUMN.match(cell.get("r", ""))
            column = _number_of(letters[0]) if letters else done + 1
            if text := self._text(cell):
                yield from [""] * (column - done - 1)
            elif letters:
                continue
            yield text
            done = column

    def _text(self, cell: Element) -> str:
        kind, value, formula = cell.get("t", "n"), cell.findtext("v") or "", cell.find("f")
        # Libraries calculate nothing. They store no value, or a 0 that Excel is asked to replace.
        has_no_value = value in ("", "0") if self._is_uncalculated else not value and kind != "str"
        if formula is not None and has_no_value:
            return f"={formula.text or '(the same formula, filled)'}"
        if kind == "inlineStr":
            return "".join(map(_string, cell.iterfind("is")))
        if not value:
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in _TRUE else "FALSE"
        if kind == "n":
            return formatted(value, self._codes.get(cell.get("s", "0"), ""), self._from_1904)
        return value


def _string(holder: Element) -> str:
    """Its runs, without the phonetic hints beside them."""
    text = "".join(t.text or "" for t in (*holder.iterfind("t"), *holder.iterfind("r/t")))
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def _number_of(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
