"""Comparing and showing JSON values, in which true is not 1 and 1.0 is."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable
from decimal import Decimal
from itertools import islice
from typing import Any

from ..core.secrets import hide

_LONGEST = 80
_MOST_LISTED = 5


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float, Decimal)) and not isinstance(value, bool)


def identity(value: Any) -> Hashable:
    """A hashable key that is equal for equal JSON values."""
    if isinstance(value, dict):
        return frozenset((key, identity(member)) for key, member in value.items())
    if isinstance(value, list):
        return ("list", *map(identity, value))
    return (isinstance(value, bool), value)


def show(value: Any) -> str:
    """A value in a message. A key in it is hidden before the cut, which would disguise it."""
    text = str(value) if is_number(value) else json.dumps(value, ensure_ascii=False, default=float)
    text = hide(text) if len(text) > _LONGEST else text
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def listed(faults: Iterable[str]) -> str:
    """The first few faults on one line; empty if there are none."""
    first = list(islice(faults, _MOST_LISTED + 1))
    if len(first) > _MOST_LISTED:
        first[_MOST_LISTED:] = ["and more"]
    return "; ".join([fault.removesuffix(".") for fault in first[:-1]] + first[-1:])


def bounds(least: Any, most: Any) -> str:
    if least is None or most is None:
        return f"at most {most}" if least is None else f"at least {least}"
    return f"exactly {least}" if least == most else f"from {least} to {most}"
