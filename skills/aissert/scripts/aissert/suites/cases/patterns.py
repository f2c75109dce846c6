"""JavaScript's regular expressions in Python's syntax. What is left unsound is refused later."""

from __future__ import annotations

import re
from typing import Any

_PIECE = re.compile(
    r"\\k<(?P<again>\w+)>|\\u\{(?P<code>[0-9a-fA-F]{1,6})\}|\\.|(?P<any>\[\^\])"
    r"|\[(?:\\.|[^\]\\])*\]|\(\?<(?P<group>\w+)>",
    re.DOTALL,
)
_WITHOUT_EFFECT = "dgu"
_IN_ASCII = {r"\b": r"(?a:\b)", r"\B": r"(?a:\B)", r"\w": "[0-9A-Z_a-z]", r"\W": "[^0-9A-Z_a-z]"}


def translated(pattern: Any) -> Any:
    return _PIECE.sub(_piece, pattern) if isinstance(pattern, str) else pattern


def _piece(match: re.Match[str]) -> str:
    if match["again"]:
        return f"(?P={match['again']})"
    if match["code"]:
        return f"\\U{match['code']:0>8}"
    if match["group"]:
        return f"(?P<{match['group']}>"
    return r"[\s\S]" if match["any"] else match[0]


def with_ascii_words(pattern: Any) -> Any:
    """To JavaScript only ASCII makes a word, so `\\bAPI\\b` is found between Chinese letters."""
    if not isinstance(pattern, str):
        return pattern
    return _PIECE.sub(lambda piece: _IN_ASCII.get(piece[0], piece[0]), pattern)


def regex_keys(pattern: Any, flags: Any) -> dict[str, Any]:
    if isinstance(flags, str):
        flags = "".join(flag for flag in flags if flag not in _WITHOUT_EFFECT)
    return {"pattern": translated(pattern), **({"flags": flags} if flags else {})}
