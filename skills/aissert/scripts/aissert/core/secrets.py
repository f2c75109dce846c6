"""Keeps keys out of messages, and so out of the run folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{12,}|(?<=Bearer )[\w.~+/=-]{8,}")
_SHORTEST = 8
SURELY_A_KEY = 16  # a shorter value may be a plain word, as in POSTGRES_PASSWORD=postgres
_EXCERPT = 400


def hide(
    text: str, keys: Iterable[str] = (), *, shortest: int = _SHORTEST, unless_in: str = ""
) -> str:
    """`text` without these keys, or the value of any variable that is named like one."""
    named = [os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name)]
    for key in sorted({*keys, *named}, key=len, reverse=True):
        if len(key) >= shortest and key not in unless_in:
            text = text.replace(key, "[hidden]")
    return text


def excerpt(message: str, keys: Iterable[str] = ()) -> str:
    """The end of another program's message, on one line, with all that may be a key hidden."""
    line = " ".join(_KEY_SHAPE.sub("[hidden]", hide(message, keys)).split())
    return line if len(line) <= _EXCERPT else "..." + line[-_EXCERPT:]


def hide_within(value: Any) -> Any:
    """A JSON value, with the environment's keys hidden in every string."""
    if isinstance(value, dict):
        return {name: hide_within(member) for name, member in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(hide_within, value))
    return hide(value, shortest=SURELY_A_KEY) if isinstance(value, str) else value
