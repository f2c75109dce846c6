"""An output's claims, as the extractor lists them, and the prose that it passed over."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..checks.folding import fold
from ..checks.quotes import source_of
from ..checks.rewriting import Span
from ..checks.statements import statements
from ..core.request import EXTRACTOR
from ..runs.exchange import Exchange
from .parts import pieces
from .verdicts import Verdict, verdicts_in

_LINE = re.compile(r".+")
SECOND_LOOK = 1  # the `repeat` of the requests for what the first ones passed over


def claims_of(exchanges: Iterable[Exchange]) -> list[Verdict]:
    """Numbered through. A claim that an earlier piece also made counts once."""
    claims: list[Verdict] = []
    seen: set[str] = set()
    for exchange in _extractions(exchanges):
        new = [claim for claim in verdicts_in([exchange]) if fold(claim.text) not in seen]
        seen.update(fold(claim.text) for claim in new)
        claims += [claim._replace(id=f"f{n}") for n, claim in enumerate(new, len(claims) + 1)]
    return claims


def second_looks(output: str, done: Sequence[Exchange]) -> Iterator[dict[str, Any]]:
    """A payload for each piece of the output that has statements which no claim quotes."""
    left, end, asked = deque(unexamined(output, done)), 0, set[str]()
    for piece in pieces(output):
        end += len(piece)
        lines = []
        while left and left[0][0] < end:
            if (line := _line(output, left.popleft())) not in asked:
                asked.add(line)
                lines.append(line)
        if text := "\n".join(lines):
            yield {"output": text, **({} if text.split() == piece.split() else {"context": piece})}


def unexamined(output: str, done: Sequence[Exchange]) -> list[Span]:
    """The statements that no quote touches, here or where the output repeats them."""
    touched, examined = bytearray(len(output)), set[str]()
    for exchange in _extractions(done):
        text, quoted = exchange.payload["output"], exchange.read(_quoted)
        if exchange.slot.repeat == SECOND_LOOK:  # which has a statement on each line
            examined.update(
                line[0] for line in _LINE.finditer(text) if any(quoted[slice(*line.span())])
            )
        elif (start := output.find(text)) >= 0:
            touched[start : start + len(text)] = quoted
    lines = {span: _line(output, span) for span in statements(output)}
    examined.update(line for span, line in lines.items() if any(touched[slice(*span)]))
    return [span for span, line in lines.items() if line not in examined]


def was_looked_at_twice(done: Sequence[Exchange]) -> bool:
    return any(exchange.slot.repeat == SECOND_LOOK for exchange in _extractions(done))


def _extractions(exchanges: Iterable[Exchange]) -> list[Exchange]:
    return [e for e in exchanges if e.slot.role == EXTRACTOR and e.answered]


def _line(output: str, span: Span) -> str:
    return " ".join(output[slice(*span)].split())


def _quoted(exchange: Exchange) -> bytearray:
    """1 for each character of its text that a claim quotes."""
    text = exchange.payload["output"]
    marks = bytearray(len(text))
    for quote in {q for claim in verdicts_in([exchange]) if not claim.flaw for q in claim.quotes}:
        for start, end in source_of(text).spans(quote):
            marks[start:end] = b"\1" * (end - start)
    return marks
