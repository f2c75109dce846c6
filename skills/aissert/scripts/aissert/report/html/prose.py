"""Markdown as inert HTML. Only its layout is obeyed: links, pictures and tags stay as typed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import groupby

Span = Callable[[int, int], str]  # that part of the text, escaped and marked

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_START = re.compile(
    r"(?P<fence> {0,3}(?:```|~~~))|(?P<heading> {0,3}#{1,6} +)|(?P<rule> {0,3}(?:-{3,}|\*{3,})\s*$)"
    r"|(?P<item>(?P<depth> *)[-*+] +)|(?P<quote> {0,3}> ?)|(?P<row> *\|)"
)
_INLINE = re.compile(
    r"`(?P<code>[^`]+)`|\*\*(?P<b>[^*\s][^*]*)\*\*|(?<![\w*])\*(?P<i>[^*\s][^*]*)(?<!\s)\*(?![\w*])"
)
_CELL = re.compile(r"(?:\\.|[^|\\])+")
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

    fence = ""
    for line in _LINE.finditer(text):
        end = line.start() + len(line[0].rstrip())
        found = _START.match(text, line.start(), end)
        kind, start = (found.lastgroup, found.end()) if found else ("", line.start())
        if found and kind == "fence" and fence in ("", found[0].strip()):
            fence = "" if fence else found[0].strip()
        elif fence:
            yield "code", f"{span(line.start(), end)}\n"
        elif kind == "row" and line[0].strip("|:- \r\n"):
            cells = (inline(*cell.span()) for cell in _CELL.finditer(text, start, end))
            yield "row", f"<tr><td>{'</td><td>'.join(cells)}</td></tr>"
        elif kind == "row":
            yield "row", ""
        elif found and kind == "item":
            indent = min(len(found["depth"]) // 2, _DEEPEST) + 1.2
            yield "", f'<div class="item" style="margin-left:{indent}em">{inline(start, end)}</div>'
        else:
            name = kind or ("line" if start < end else "gap")
            yield "", f'<div class="{name}">{inline(start, end)}</div>'
