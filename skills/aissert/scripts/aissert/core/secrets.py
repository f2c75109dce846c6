"""Keeps keys out of messages, and so out of the run folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{12,}|(?<=Bearer )[\w.~+/=-]{8,}")
_SHORTEST = 8
_EXCERPT = 400


def excerpt(message: str, keys: Iterable[str] = ()) -> str:
    """The end of another program's message, on one line, with every known key hidden."""
    named = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for key in sorted({*keys, *named}, key=len, reverse=True):
        if len(key) >= _SHORTEST:
            message = message.replace(key, "[hidden]")
    line = " ".join(_KEY_SHAPE.sub("[hidden]", message).split())
    return line if len(line) <= _EXCERPT else "..." + line[-_EXCERPT:]
