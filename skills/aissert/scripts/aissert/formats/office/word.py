"""A Word file with its tracked changes accepted: the body, and then all that stands around it."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from .drawings import drawn_lines
from .lists import ListMarks
from .parts import OfficeZip, UnreadableDocument, labelled, row, shown_children

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt")
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}


def lines(office: OfficeZip) -> Iterator[str]:
    name, document = office.main("document")
    reader = _WordReader(office, name)
    yield from reader.blocks(document, name)
    for kind in ("header", "footer"):
        used = dict.fromkeys(found.attrib["r:id"] for found in document.iter(f"{kind}Reference"))
        parts = [office.relations(name)[key].part for key in used]
        texts = ("\n".join(reader.blocks(office.xml(part), part)).strip() for part in parts)
        yield from labelled(kind.title(), dict.fromkeys(texts))
    yield from labelled("Notes", reader.notes(name))
    for part in office.related(name, "comments"):
        yield from labelled("Comments", reader.blocks(office.xml(part), part))


class _WordReader:
    def __init__(self, office: OfficeZip, name: str) -> None:
        self._office = office
        self._marks = ListMarks(*(office.related_xml(name, k) for k in ("numbering", "styles")))
        self._cited: dict[tuple[str, str], int] = {}

    def blocks(self, element: Element, part: str) -> Iterator[str]:
        """A line for each paragraph and each row. A text box follows its paragraph."""
        if element.tag == "altChunk":
            raise UnreadableDocument(
                "keeps its text in an embedded web page or file. Open it in Word, and save it."
            )
        if element.tag == "p":
            floating: list[str] = []
            text = "".join(self._inline(element, part, floating))
            if text or element.find("pPr/rPr/del") is None:
                mark = self._marks.before(element)
                yield mark + text if text else ""
            yield from floating
        elif element.tag == "tr":
            if element.find("trPr/del") is None:
                yield row(self._cells(element, part))
        elif element.tag not in _UNSEEN:
            for child in shown_children(element):
                yield from self.blocks(child, part)

    def notes(self, name: str) -> Iterator[str]:
        """The footnotes and endnotes that the text cites, in its order."""
        held = {
            (note.tag, note.get("id", "")): (note, part)
            for kind in _NOTES.values()
            for part in self._office.related(name, f"{kind}s")
            for note in self._office.xml(part)
        }
        for key, number in list(self._cited.items()):
            if key in held:
                yield f"[^{number}]: {' '.join(self.blocks(*held[key])).strip()}"

    def _cells(self, holder: Element, part: str) -> Iterator[str]:
        for child in holder:
            if child.tag == "tc":
                yield " ".join(self.blocks(child, part))
                for span in child.iterfind("tcPr/gridSpan"):
                    yield from [""] * min(int(span.get("val", 1)) - 1, 63)
            else:  # a content control may wrap a cell
                yield from self._cells(child, part)

    def _inline(self, element: Element, part: str, floating: list[str]) -> Iterator[str]:
        for child in shown_children(element):
            if child.tag == "t":
                yield child.text or ""
            elif child.tag in _SIGNS:
                yield _SIGNS[child.tag]
            elif child.tag in _NOTES:
                key = (_NOTES[child.tag], child.get("id", ""))
                yield f"[^{self._cited.setdefault(key, len(self._cited) + 1)}]"
            elif child.tag == "txbxContent":
                floating += self.blocks(child, part)
            elif child.tag in ("chart", "relIds"):
                floating += drawn_lines(child, self._office, part)
            elif child.tag not in _UNSEEN and not _is_hidden(child):
                yield from self._inline(child, part, floating)


def _is_hidden(run: Element) -> bool:
    vanish = run.find("rPr/vanish") if run.tag == "r" else None
    return vanish is not None and vanish.get("val") not in ("0", "false", "off")
