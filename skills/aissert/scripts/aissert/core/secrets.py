"""Keeps keys out of messages, and so out of the run folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{12,}|(?<=Bearer )[\w.~+/=-]{8,}")
_SHORTEST = 8
_EXCERPT = 400


def hide(text: str, keys: Iterable[str] = ()) -> str:
    """`text` without these keys, or the value of any variable that is named like one."""
    named = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for key in sorted({*keys, *named}, key=len, reverse=True):
        if len(key) >= _SHORTEST:
            text = text.replace(key, "[hidden]")
    return text


def excerpt(message: str, keys: Iterable[str] = ()) -> str:
    """The end of another program's message, on one line, with all that may be a key hidden."""
    line = " ".join(_KEY_SHAPE.sub("[hidden]", hide(message, keys)).split())
    return line if len(line) <= _EXCERPT else "..." + line[-_EXCERPT:]
