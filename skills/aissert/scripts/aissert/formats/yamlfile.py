"""The YAML that people write by hand, read as JSON's values. The rest is refused by name.

Every key is a string: `true: 0.8` has the key "true".
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import AissertError
from ..core.files import shown
from . import yaml_scalars as scalars
from .jsonfile import MAX_DEPTH
from .text import read_text

_GAP = re.compile(r"(?:[ \t\n]+|(?<![^ \t\n])#.*)*")
_DASH = re.compile(r"-(?![^ \t\n])")
_COLON = re.compile(r"[ \t]*:(?![^ \t\n])")
_FLOW_COLON = re.compile(r"[ \t]*:")
_LINE_END = re.compile(r"(?:[ \t]+(#.*)|[ \t]*)(?=\n|\Z)")
_MARKER = re.compile(r"^(?:---|\.\.\.)(?![^ \t\n])", re.MULTILINE)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_INDICATOR = re.compile(r"[][{},#&*!|>%@`]|[-?:](?![^ \t\n])")
_ANCHOR = re.compile(r"&([\w.-]+)(?![^ \t\n])[ \t]*")
_ALIAS = re.compile(r"\*([\w.-]+)(?=[ \t]*(?![^]},#\n]))")
_NOTHING_MORE = re.compile(r"#|\n|\Z")
_MERGE = "<<"
_MOST_ALIASED = 16 * 1024 * 1024  # characters
_FEATURES = (
    (re.compile(r"!"), "a tag (!)"),
    (re.compile(r"\?(?![^ \t\n])"), "an explicit key (?)"),
    (re.compile(r"^%(?:YAML|TAG)", re.MULTILINE), "a directive (%)"),
)


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), shown(path))


def parse_yaml(text: str, where: str, first_line: int = 1) -> Any:
    """The document's value; None if it has none."""
    return Reader(text, where, first_line).document()


@dataclass(frozen=True)
class _Anchored:
    """A value with what it would take to write it out: characters, and levels of nesting."""

    value: Any
    size: int
    height: int


class Reader(scalars.Cursor):
    def __init__(self, text: str, where: str, first_line: int) -> None:
        super().__init__(text.replace("\r\n", "\n"), where, first_line)
        self.depth = self._deepest = self._aliased = 0
        self._anchors: dict[str, _Anchored] = {}

    def document(self) -> Any:
        if control := _CONTROL.search(self.text):
            self.at = control.start()
            name = f"the control character U+{ord(control[0]):04X}"
            raise self.unsupported(name, "Remove it, or escape it in double quotes.")
        self._cut_markers()
        value = self._node(-1, after_key=False)
        if self._next_column() >= 0:
            raise self.fault("does not line up with the lines above. Check its indentation.")
        return value

    def member(self, key: str, indent: int) -> Any:
        """The value of a block map's key."""
        return self._node(indent, after_key=True)

    def _cut_markers(self) -> None:
        self.take(_GAP)
        self._refuse_features()
        if self.text.startswith("---", self.at) and self.take(_MARKER) and not self.take(_LINE_END):
            raise self.unsupported('a value on the "---" line', "Move it down a line.")
        start = self.at
        if end := _MARKER.search(self.text, start):
            self.at = end.end()
            self.take(_GAP)
            if end[0] == "---" or self.peek():
                self.at = end.start()
                raise self.unsupported("a second document", "Keep one in each file.")
            self.text, self.at = self.text[: end.start()], start

    def _before(self) -> str:
        return self.text[self.text.rfind("\n", 0, self.at) + 1 : self.at]

    def _next_column(self) -> int:
        """Move to the next thing that is not a comment. Its column, or -1 at the end."""
        self.take(_GAP)
        before = self._before()
        if self.peek() and "\t" in before and not before.strip(" \t-"):
            raise self.fault("is indented with a tab. Use spaces.", AissertError)
        return len(before) if self.peek() else -1

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._reach(self.depth + 1)
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def _reach(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.fault(f"nests more than {MAX_DEPTH} deep. Flatten it.", AissertError)
        self._deepest = max(self._deepest, depth)

    def _anchored(self, name: str, read: Callable[[], Any]) -> Any:
        start, deepest, self._deepest = self.at + self._aliased, self._deepest, self.depth
        with self._nested():  # so that a row of anchors cannot exhaust the stack
            value = read()
        size, height = self.at + self._aliased - start, self._deepest - self.depth - 1
        self._anchors[name] = _Anchored(value, size, height)
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, name: str) -> Any:
        if not (found := self._anchors.get(name)):
            raise self.fault(
                f"*{name} has no anchor &{name} above it. Add one, or quote the value."
            )
        self._reach(self.depth + found.height)
        self._aliased += found.size
        if self._aliased > _MOST_ALIASED:
            raise self.fault("its aliases make too much data. Write it out.", AissertError)
        return deepcopy(found.value)

    def _merged(self, members: dict[str, Any]) -> dict[str, Any]:
        """A map's own keys outrank those under `<<`, and earlier maps there the later ones."""
        given = members.pop(_MERGE, [])
        for base in given if isinstance(given, list) else [given]:
            if not isinstance(base, dict):
                raise self.fault('"<<" has no map to merge. Give it an alias of one.', AissertError)
            members = base | members
        return members

    def _node(self, indent: int, after_key: bool) -> Any:
        column = self._next_column()
        is_list = self.sees(_DASH)
        if column < indent or (column == indent and not (after_key and is_list)) or column < 0:
            return None
        if anchor := self.take(_ANCHOR):
            is_inline = not self.sees(_NOTHING_MORE)
            if is_inline and self._key_ahead():
                raise self.unsupported("an anchor on a key", "Put the map on the lines below it.")
            return self._anchored(anchor[1], lambda: self._node(indent, after_key or is_inline))
        if not (after_key and self._before().strip(" ")):
            if is_list:
                return self._list(column)
            if self._key_ahead():
                return self._map(column)
        if self.peek() in "|>":
            return scalars.block(self, indent)
        value = self._flow(indent, in_flow=False)
        if self.sees(_COLON):
            raise self.fault('has ": " inside a value. Quote the value, or check the indentation.')
        if not self.sees(_LINE_END):
            raise self.fault("has more text after the value has ended. Quote the whole value.")
        return value

    def _list(self, column: int) -> list[Any]:
        values = []
        with self._nested():
            while self._next_column() == column and self.take(_DASH):
                values.append(self._node(column, after_key=False))
        return values

    def _key_ahead(self) -> bool:
        self._refuse_features()
        if self.sees(_INDICATOR):
            return False
        key = self.sees(scalars.QUOTED if self.peek() in "\"'" else scalars.PLAIN)
        return bool(key and "\n" not in key[0] and _COLON.match(self.text, key.end()))

    def _map(self, column: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        with self._nested():
            while self._next_column() == column:
                if not self._key_ahead():
                    raise self.fault('is not "key: value". Add the colon, or indent the line.')
                key = self._key(members, in_flow=False)
                self.take(_COLON)
                members[key] = self.member(key, column)
        return self._merged(members)

    def _key(self, members: dict[str, Any], in_flow: bool) -> str:
        if self.peek() in "[{":
            raise self.unsupported("a list or map as a key", "Quote a {{template}}.")
        if self.peek() in "\"'":
            key = scalars.quoted(self)
        else:
            key = self._plain(-1, in_flow)
            key = key.lower() if key in ("True", "TRUE", "False", "FALSE") else key
        if key in members:
            raise self.fault(f'"{key}" is given twice. Keep one.', AissertError)
        return key

    def _flow(self, indent: int, in_flow: bool) -> Any:
        if alias := self.take(_ALIAS):
            return self._alias(alias[1])
        if anchor := self.take(_ANCHOR):
            self.take(_GAP)
            return self._anchored(anchor[1], lambda: self._flow(indent, in_flow))
        if self.peek() == "[":
            return [self._flow_element() for _ in self._entries("]")]
        if self.peek() == "{":
            members: dict[str, Any] = {}
            for _ in self._entries("}"):
                key = self._key(members, in_flow=True)
                members[key] = self._flow_member()
            return self._merged(members)
        if self.peek() in "\"'":
            return scalars.quoted(self)
        return scalars.typed(self, self._plain(indent, in_flow))

    def _flow_element(self) -> Any:
        start = self.at
        value = self._flow(-1, in_flow=True)
        if not self.sees(_FLOW_COLON):
            return value
        self.at = start
        return {self._key({}, in_flow=True): self._flow_member()}

    def _flow_member(self) -> Any:
        if not self.take(_FLOW_COLON):
            return None
        self.take(_GAP)
        return None if self.peek() in ",]}" else self._flow(-1, in_flow=True)

    def _entries(self, closer: str) -> Iterator[None]:
        """Stops at each entry of a flow collection, for the caller to read."""
        start = self.at
        self.at += 1
        with self._nested():
            while self.take(_GAP) and self.peek() not in ("", closer):
                yield
                self.take(_GAP)
                if self.peek() != ",":
                    break
                self.at += 1
        if self.peek() != closer:
            self.at = start
            mend = f'Check its commas, add "{closer}", or quote the whole value.'
            raise self.fault(f'"{self.peek()}" is never closed. {mend}', AissertError)
        self.at += 1

    def _plain(self, indent: int, in_flow: bool) -> str:
        self._refuse_features()
        if self.sees(_INDICATOR) or (in_flow and self.peek() in "?:"):
            raise self.fault(f'a value starts with "{self.peek()}". Quote the value.')
        return scalars.plain(self, indent, in_flow)

    def _refuse_features(self) -> None:
        if self.peek() in "!?%":
            for pattern, name in _FEATURES:
                if self.sees(pattern):
                    raise self.unsupported(name, "Write the value out, or quote it if it is text.")
