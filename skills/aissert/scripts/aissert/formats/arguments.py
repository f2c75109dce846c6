"""Checks an option's value, whether it was typed as a word or passed from Python.

Each function raises a ValueError that says what is wrong with it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

_LONGEST_WAIT = 7 * 24 * 3600


def path(value: object) -> Path:
    if not isinstance(value, (str, os.PathLike)):
        raise ValueError(f"{value!r} is not a path")
    if not os.fspath(value):
        raise ValueError("is empty; give a path")
    if "\0" in os.fspath(value):
        raise ValueError("holds a NUL character; give a path")
    return Path(os.path.expanduser(value))


def count(value: object, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(value)) or int(str(value)) < least:
        raise ValueError(f'"{value}" is not a whole number, {least} or more')
    return int(str(value))


def seconds(value: object) -> float:
    if not 0 < (number := _number(value)) <= _LONGEST_WAIT:
        raise ValueError(f'"{value}" is not a number of seconds, above 0 and at most a week')
    return float(number)


def ratio(value: object) -> Fraction:
    if not 0 <= (number := _number(value)) <= 1:
        raise ValueError(f'"{value}" is not a number from 0 to 1')
    return number


def amount(value: object) -> Fraction:
    if (number := _number(value)) < 0:
        raise ValueError(f'"{value}" is below 0')
    return number


def models(value: object) -> tuple[str, ...]:
    """Names with commas between them, or a list of names. None at all is the default."""
    given = value.split(",") if isinstance(value, str) else value
    given = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(name, str) for name in given):
        raise ValueError(f"{value!r} is not a list of models")
    names = tuple(name.strip() for name in given if name.strip())
    if given and (len(names) < 2 or len(set(names)) < len(names)):
        raise ValueError(f'"{",".join(names)}" is not two or more different models, as in A,B')
    return names


def _number(value: object) -> Fraction:
    """A float counts as it is written, so that 0.8 is four fifths."""
    if isinstance(value, Fraction):
        return value
    if not re.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE]-?[0-9]{1,2})?", str(value)):
        raise ValueError(f'"{value}" is not a number such as 0.8')
    return Fraction(str(value))
