"""An output and the steps that led to it, with each of the judges' quotes marked in place."""

from __future__ import annotations

import re

from ...checks.quotes import source_of
from ...core.report import Passage, Step
from . import prose
from .text import LONGEST, escaped, left_out

_RANKED = ("", "quoted", "good", "doubt", "bad")  # where marks overlap, the later one shows
_RUN = re.compile(rb"(.)\1*", re.DOTALL)
_QUOTED = re.compile(rb"[^\0]+")
_AROUND = 200  # characters that are shown on each side of a quote in a long text
Mark = tuple[int, str]  # a rank, and a quote


def transcript(passage: Passage) -> str:
    claims = [(_RANKED.index(n.tone), quote) for n in passage.notes for quote in n.marks or ()]
    quotes = [
        (_RANKED.index("quoted" if note.tone == "good" else note.tone), quote)
        for note in passage.notes
        if note.marks is None  # a claim's own quotes are from the grounding
        for quote in note.quotes
    ]
    output = _Marked(passage.text, [*claims, *quotes], passage.extracted)
    elsewhere = [mark for mark in output.not_found if mark in quotes]
    steps = "".join(_step(step, elsewhere) for step in passage.steps)
    text = prose.render(passage.text, output.span) if passage.text.strip() else "<em>(blank)</em>"
    return f'{steps}{"<h4>The output</h4>" if steps else ""}<div class="prose">{text}</div>'


def _step(step: Step, marks: list[Mark]) -> str:
    if step.result is None:
        text = prose.render(step.text, _Marked(step.text, marks).span)
        return f'<h4>{escaped(step.title)}</h4><div class="prose">{text}</div>'
    parts = [_Marked(text, marks) for text in (step.text, step.result) if text]
    is_quoted = any(len(part.not_found) < len(marks) for part in parts)
    body = "".join(f"<pre>{part.shortened()}</pre>" for part in parts)
    title = f"<summary>{escaped(step.title)}</summary>"
    return f'<details class="call"{" open" if is_quoted else ""}>{title}{body}</details>'


class _Marked:
    """In a text that was `extracted`, what has no mark was passed over, and is set in italics."""

    def __init__(self, text: str, marks: list[Mark], extracted: bool = False) -> None:
        self.text, self._extracted, self._ranks = text, extracted, bytearray(len(text))
        self.not_found: list[Mark] = []
        for rank, quote in sorted(set(marks)):
            spans = source_of(text).first_place(quote)
            self.not_found += [] if spans else [(rank, quote)]
            for start, end in spans:
                self._ranks[start:end] = bytes([rank]) * (end - start)

    def shortened(self) -> str:
        """Its start, and each quote however far down it lies."""
        shown = min(LONGEST, len(self.text))
        parts = [self.span(0, shown)]
        for quote in _QUOTED.finditer(self._ranks, shown):
            start = max(shown, quote.start() - _AROUND)
            end = min(len(self.text), quote.end() + _AROUND)
            parts += [left_out(start - shown), self.span(start, end)]
            shown = end
        return "".join((*parts, left_out(len(self.text) - shown)))

    def span(self, start: int, end: int) -> str:
        parts = []
        for run in _RUN.finditer(self._ranks, start, end):
            piece, tone = escaped(self.text[run.start() : run.end()]), _RANKED[run[1][0]]
            plain = f"<em>{piece}</em>" if self._extracted else piece
            parts.append(f'<mark class="{tone}">{piece}</mark>' if tone else plain)
        return "".join(parts)
