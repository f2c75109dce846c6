"""Reads a pack's files strictly: an unknown key is an error, and every error names its line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...core.files import shown
from ...formats.fields import Diagnostics, Fields
from ...formats.text import read_text
from ...formats.yamlfile import Reader


@contextmanager
def yaml_fields(path: Path, diagnostics: Diagnostics) -> Iterator[Fields]:
    """The file's top object. The block's complaints join `diagnostics`, with line numbers."""
    file, own = shown(path), Diagnostics()
    reader = _Locator(read_text(path), file)
    value = reader.document()
    yield Fields({} if value is None else value, file, own)
    diagnostics.errors += map(reader.located, own.errors)
    diagnostics.warnings += map(reader.located, own.warnings)


def refuse_unknown_keys(fields: Fields) -> None:
    """Make each unknown key an error, so that no misspelt gate is dropped. Call it last."""
    warnings = fields.diagnostics.warnings
    known = len(warnings)
    fields.warn_of_unknown_keys()
    fields.diagnostics.errors += warnings[known:]
    del warnings[known:]


class _Locator(Reader):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file, 1)
        self._prefix = f"{file}: "
        self._above: list[str] = []
        self._offsets: dict[str, int] = {}

    def member(self, key: str, indent: int) -> Any:
        self._above.append(key)
        self._offsets[".".join(self._above)] = self.at
        value = super().member(key, indent)
        self._above.pop()
        return value

    def located(self, remark: str) -> str:
        """The remark with the line of the key that it names or, for a missing key, its parent's."""
        rest = remark.removeprefix(self._prefix)
        keys, offset = rest.partition(": ")[0].split("."), 0
        for depth, key in enumerate(keys, 1):
            in_braces = re.compile(rf"[{{,]\s*(?:#.*\s+)*[\"']?{re.escape(key)}[\"']?[ \t]*:")
            if (path := ".".join(keys[:depth])) in self._offsets:
                offset = self._offsets[path]
            elif self._opens_braces(offset) and (match := in_braces.search(self.text, offset)):
                offset = match.end()
        line = self.text.count("\n", 0, offset) + 1
        return f"{self._prefix}line {line}: {rest}" if offset else remark

    def _opens_braces(self, offset: int) -> bool:
        return bool(re.match(r"(?:\s|#.*\n|---)*\{", self.text[offset:]))
