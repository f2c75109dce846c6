"""The header of a SKILL.md or an agent's file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..core.errors import AissertError
from .yaml_scalars import Malformed, verbatim
from .yamlfile import Reader

_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_SAME_LINE = re.compile(r"[ \t]+(?=[^ \t\n#])")
_BEFORE_COMMENT = re.compile(r"[ \t]+(?=#)")


@dataclass(frozen=True)
class Header:
    """A parsed header.

    `lapses` say where it is not YAML, and was read as a lenient host reads it. `cut` maps a key to
    the end of its unquoted text, which YAML dropped as a comment.
    """

    data: Mapping[str, Any]
    lapses: tuple[str, ...]
    cut: Mapping[str, str]


def split(text: str) -> tuple[str, str]:
    """The header, empty if there is none, and the body."""
    match = _HEADER.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def name_in(text: str) -> str | None:
    """The header's `name`. Hosts load a skill whose other keys are not valid YAML, so we do."""
    match = re.search(r"""^name[ \t]*:(?:\s*[>|]-?)?\s+["']?([^"'#\n]+)""", split(text)[0], re.M)
    return match[1].strip() if match and ": " not in match[1] else None


def parse_header(text: str, where: str) -> Header | None:
    """The header of a whole file's text, or None if it has none."""
    match = _HEADER.match(text)
    if not match:
        return None
    reader = _HeaderReader(match[1], where, text.count("\n", 0, match.start(1)) + 1)
    data = reader.document()
    if not isinstance(data, (dict, type(None))):
        raise AissertError(f'{where}: the header is not a map. Write "key: value" lines.')
    return Header(data or {}, tuple(reader.lapses), reader.cut)


class _HeaderReader(Reader):
    def __init__(self, text: str, where: str, first_line: int) -> None:
        super().__init__(text, where, first_line)
        self.lapses: list[str] = []
        self.cut: dict[str, str] = {}

    def member(self, key: str, indent: int) -> Any:
        start, inline = self.at, self.sees(_SAME_LINE)
        try:
            value = super().member(key, indent)
        except Malformed as fault:
            if not inline:
                raise
            self.lapses += fault.problems
            self.at = inline.end()
            return verbatim(self, indent)
        is_plain = isinstance(value, str) and self.text[start : self.at].lstrip()[0] not in "\"'|>"
        if is_plain and self.depth == 1 and self.take(_BEFORE_COMMENT):
            lapse, at = self.fault('text goes on after a " #" comment. Quote the value.'), self.at
            self.cut[key] = verbatim(self, indent)
            self.lapses += lapse.problems if "\n" in self.text[at : self.at] else ()
        return value
