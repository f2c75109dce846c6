"""The files that an agent made. None is linked, since a browser would run what is in it."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from pathlib import PurePosixPath

from .text import LONGEST, escaped, left_out

# In an <img>, an SVG runs no script and loads nothing.
_PICTURES = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".gif": "gif",
    ".webp": "webp",
    ".svg": "svg+xml",
}
_ROOM = 8_000_000  # bytes of all files in one page


class Files:
    """Shows files until the page has no more room. The worst cases come first."""

    def __init__(self) -> None:
        self._room = _ROOM

    def render(self, files: Mapping[str, bytes]) -> str:
        return "".join(
            ("<h4>Files made</h4>" if files else "", *map(self._file, files, files.values()))
        )

    def _file(self, path: str, data: bytes) -> str:
        kind = _PICTURES.get(PurePosixPath(path).suffix.lower())
        if kind and len(data) <= self._room:
            source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
            shown = f'<img alt="{escaped(path)}" src="{source}">'
        elif kind or b"\0" in data or self._room <= 0:
            shown = "<small>It is not shown here. Open it from the run folder.</small>"
        else:
            text = data.decode("utf-8", "replace")
            shown = f"<pre>{escaped(text[:LONGEST])}{left_out(len(text[LONGEST:]))}</pre>"
        self._room -= len(shown)
        title = f"<summary>{escaped(path)} <small>{len(data):,} bytes</small></summary>"
        return f'<details class="call"{" open" if kind else ""}>{title}{shown}</details>'
