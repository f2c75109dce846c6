"""Markdown as inert HTML. Only its layout is obeyed: links, pictures and tags stay as typed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import groupby

Span = Callable[[int, int], str]  # that part of the text, escaped and marked

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_START = re.compile(
    r"(?P<heading> {0,3}#{1,6} +)|(?P<rule> {0,3}(?:-{3,}|\*{3,})$)"
    r"|(?P<item>(?P<depth> *)[-*+] +)|(?P<quote> {0,3}> ?)|(?P<row> *\|)"
)
_FENCE = re.compile(r" *(?P<fence>`{3,}(?=[^`]*$)|~{3,})")
_UNDER_A_HEADER = re.compile(r" *(?:\| *:?-+:? *)+\|?$")
_INLINE = re.compile(
    r"`(?P<code>[^`]+)`|\*\*(?P<b>[^*\s][^*]*)\*\*|(?<![\w*])\*(?P<i>[^*\s][^*]*)(?<!\s)\*(?![\w*])"
)
_CELL = re.compile(r"(?<=\|)(?:\\\||[^|])+|(?<=\|)(?=\|)")
_DEEPEST = 8


def render(text: str, span: Span) -> str:
    parts = []
    for kind, lines in groupby(_lines(text, span), key=lambda line: line[0]):
        body = "".join(html for _, html in lines)
        around = {"code": "<pre>{}</pre>", "row": '<div class="scroll"><table>{}</table></div>'}
        parts.append(around.get(kind, "{}").format(body))
    return "".join(parts)


def _lines(text: str, span: Span) -> Iterator[tuple[str, str]]:
    def inline(start: int, end: int) -> str:
        parts = []
        for found in _INLINE.finditer(text, start, end):
            tag = str(found.lastgroup)
            parts += [span(start, found.start()), f"<{tag}>{span(*found.span(tag))}</{tag}>"]
            start = found.end()
        return "".join((*parts, span(start, end)))

    def row(start: int, end: int, tag: str) -> str:
        cells = (inline(*cell.span()) for cell in _CELL.finditer(text, start, end))
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"

    fence, rows = "", 0
    lines = [(line.start(), line.start() + len(line[0].rstrip())) for line in _LINE.finditer(text)]
    for (first, end), following in zip(lines, [*lines[1:], (0, 0)]):
        found, edge = _START.match(text, first, end), _FENCE.match(text, first, end)
        kind, start = (found.lastgroup, found.end()) if found else ("", first)
        rows = rows + 1 if kind == "row" and not fence else 0
        if edge and not fence:
            fence, label = edge["fence"], span(edge.end(), end)
            yield "code", f"<small>{label}</small>\n" if label else ""
        elif edge and edge.end() == end and edge["fence"].startswith(fence):
            fence = ""
            yield "", ""
        elif fence:
            yield "code", f"{span(first, end)}\n"
        elif kind == "row":
            is_header = rows == 1 and _UNDER_A_HEADER.match(text, *following)
            is_rule = rows == 2 and _UNDER_A_HEADER.match(text, first, end)
            yield "row", "" if is_rule else row(first, end, "th" if is_header else "td")
        elif found and kind == "item":
            indent = min(len(found["depth"]) // 2, _DEEPEST) + 1.2
            yield "", f'<div class="item" style="margin-left:{indent}em">{inline(start, end)}</div>'
        else:
            name = kind or ("line" if start < end else "gap")
            yield "", f'<div class="{name}">{inline(start, end)}</div>'
