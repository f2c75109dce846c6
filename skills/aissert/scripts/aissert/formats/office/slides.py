"""A PowerPoint file: each slide in the order of the show, with its notes."""

from __future__ import annotations

from collections.abc import Iterator

from .drawings import drawn_lines
from .parts import Label, OfficeZip, labelled


def lines(office: OfficeZip) -> Iterator[str]:
    name, presentation = office.main("presentation")
    for number, entry in enumerate(presentation.iterfind("sldIdLst/sldId"), 1):
        part = office.relations(name)[entry.attrib["r:id"]].part
        slide = office.xml(part)
        hidden = ", hidden" if slide.get("show") in ("0", "false") else ""
        yield Label(f"[Slide {number}{hidden}]")
        yield from drawn_lines(slide, office, part)
        for notes in office.related(part, "notesSlide"):
            yield from labelled("Notes", drawn_lines(office.xml(notes), office, notes))
