"""A text that is changed step by step, and still knows where each passage came from."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import NamedTuple

Span = tuple[int, int]


class _Edits(NamedTuple):
    """The replacements of one step that changed a length: where each is, and where it was."""

    starts: list[int]
    ends: list[int]
    were: list[Span]

    def undo(self, start: int, end: int) -> Span:
        first, last = bisect_right(self.starts, start) - 1, bisect_left(self.starts, end) - 1
        if first >= 0:
            past = start - self.ends[first]
            start = self.were[first][1] + past if past >= 0 else self.were[first][0]
        if last >= 0:
            end = self.were[last][1] + max(end - self.ends[last], 0)
        return start, end


class Rewritten:
    """`text` may also be set directly, to a text of the same length."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._steps: list[_Edits] = []

    def replace(self, pattern: str, replacement: Callable[[re.Match[str]], str]) -> None:
        """Replace each match, or only its last group if it has one."""
        edits, parts, done, shift = _Edits([], [], []), [], 0, 0
        for match in re.finditer(pattern, self.text):
            (start, end), new = match.span(match.lastindex or 0), replacement(match)
            parts += [self.text[done:start], new]
            done = end
            if len(new) != end - start:
                edits.starts.append(start + shift)
                shift += len(new) - (end - start)
                edits.ends.append(end + shift)
                edits.were.append((start, end))
        self.text = "".join([*parts, self.text[done:]])
        if edits.were:
            self._steps.append(edits)

    def origin(self, start: int, end: int) -> Span:
        """Where this passage of `text` stood at first."""
        for edits in reversed(self._steps):
            start, end = edits.undo(start, end)
        return start, end
