"""The text of shapes, tables, charts and diagrams, which all three programs draw alike."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from .cell_formats import formatted
from .parts import OfficeZip, labelled, row, shown_children

_BY_THE_LAYOUT = ("sldNum", "sldImg")


def drawn_lines(element: Element, office: OfficeZip, part: str) -> Iterator[str]:
    """In the order of drawing. `part` is the one that holds `element`."""
    if element.tag == "p":
        yield "".join(
            "\n" if inner.tag == "br" else inner.text or ""
            for inner in element.iter()
            if inner.tag in ("t", "br")
        )
    elif element.tag == "tr":
        yield row(" ".join(drawn_lines(cell, office, part)) for cell in element.iterfind("tc"))
    elif element.tag == "chart" and "r:id" in element.attrib:
        chart = office.relations(part)[element.attrib["r:id"]].part
        yield from labelled("Chart", _chart_lines(office, chart))
    elif element.tag == "relIds":
        diagram = office.relations(part)[element.attrib["r:dm"]].part
        yield from drawn_lines(office.xml(diagram), office, diagram)
    elif not _is_furniture(element):
        for child in shown_children(element):
            yield from drawn_lines(child, office, part)


def _is_furniture(shape: Element) -> bool:
    placeholder = shape.find("nvSpPr/nvPr/ph") if shape.tag == "sp" else None
    return placeholder is not None and placeholder.get("type") in _BY_THE_LAYOUT


def _chart_lines(office: OfficeZip, part: str) -> Iterator[str]:
    """Its titles, and then its categories and each series as rows."""
    root, categories = office.xml(part), ""
    for title in root.iter("title"):
        yield from drawn_lines(title, office, part)
    for series in root.iter("ser"):
        own = row(("", *_points(series, "cat"), *_points(series, "xVal")))
        if own != categories:
            yield (categories := own)
        name = series.findtext("tx//v") or ""
        yield row((name, *_points(series, "val"), *_points(series, "yVal")))


def _points(series: Element, tag: str) -> Iterator[str]:
    """A gap in a series stays a gap, so that its values stay under their categories."""
    code, place = series.findtext(f"{tag}//formatCode") or "General", 0
    is_numeric = any(series.find(f"{tag}//{kind}") is not None for kind in ("numCache", "numLit"))
    for point in series.iterfind(f"{tag}//pt"):
        index, value = int(point.get("idx", place)), point.findtext("v") or ""
        yield from [""] * min(index - place, 100)
        yield formatted(value, code) if is_numeric else value
        place = index + 1
