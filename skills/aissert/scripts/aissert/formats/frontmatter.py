"""The header of a SKILL.md or an agent's file."""

from __future__ import annotations

import re

_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)


def split(text: str) -> tuple[str, str]:
    """The header, empty if there is none, and the body."""
    match = _HEADER.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def name_in(text: str) -> str | None:
    """The header's `name`. Hosts load a skill whose other keys are not valid YAML, so we do."""
    match = re.search(r"""^name[ \t]*:(?:\s*[>|]-?)?\s+["']?([^"'#\n]+)""", split(text)[0], re.M)
    return match[1].strip() if match and ": " not in match[1] else None
