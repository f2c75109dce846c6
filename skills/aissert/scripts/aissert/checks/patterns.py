"""Regular expressions that people wrote."""

from __future__ import annotations

import re
import warnings
from functools import lru_cache

from ..formats.fields import describe
from . import time_limit

_POSIX_CLASS = re.compile(r"(?<!\\)\[[^]]*\[:(?:[a-z]+):\]")
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]|\(\?(?:<?[=!]|P=|\()?|\{\d{1,2}\}|.", re.DOTALL)
_ASSERTIONS = ("\\b", "\\B", "(?=", "(?!", "(?<=", "(?<!")
_STARTS, _ENDS, _NEVER = ("^", "\\A"), ("$", "\\Z", "\\z"), "(?!)"
_IN_SLASHES = re.compile(r"/(.+)/(g?i?m?s?u?y?|ig|mg|mi|si|gmi|igm)", re.DOTALL)
_SURELY_NO_PATH = re.compile(r"^(?:\^|\\b|\x08)|(?:\$|\\b|\x08)$|^[^/]*\|[^/]*$")
_QUICK_STEPS = 2 * 10**7  # a fraction of a second


def pattern_fault(pattern: str) -> str | None:
    """Why a pattern cannot be used, or None.

    POSIX classes are refused, since Python reads `[[:digit:]]` as a few letters and a bracket.
    """
    if _POSIX_CLASS.search(pattern):
        return r"Python has no POSIX classes; write \d, \w, \s or a range"
    try:
        with warnings.catch_warnings():  # of what a later Python may read otherwise
            warnings.simplefilter("ignore", FutureWarning)
            re.compile(as_meant(pattern))
    except (re.error, OverflowError, RecursionError) as error:
        return str(error)
    return None


def as_meant(pattern: str) -> str:
    """JSON and YAML read "\\b" as a backspace. Whoever wrote it meant the edge of a word."""
    if "\b" not in pattern:
        return pattern
    return re.sub(r"(?s)\\.|\x08", lambda sign: r"\b" if sign[0] == "\b" else sign[0], pattern)


def search(pattern: str, text: str, flags: int = 0) -> str | None:
    """The first match, which may be empty, or None. Raises `NoAnswer` if it takes too long."""
    pattern = as_meant(pattern)
    time_limit.keep()
    if len(text) <= _longest_quick_text(pattern):
        found = re.search(pattern, text, flags)
        return found[0] if found else None
    with time_limit.of_check(f"The pattern {describe(pattern)}", text) as limit:
        start, end = limit.span(pattern, text, flags)
    return None if start < 0 else text[start:end]


@lru_cache(maxsize=1024)
def _longest_quick_text(pattern: str) -> float:
    """The length up to which a search is sure to be quick. It errs on the short side.

    At each place in the text, each repeat may try every length, and each choice every branch.
    """
    tokens = _TOKEN.findall(pattern)
    repeats_a_group = any(a == ")" and b[0] in "*+{" for a, b in zip(tokens, tokens[1:]))
    if repeats_a_group or re.search(r"\(\?(?:[a-zA-Z]*x|#)", pattern):  # comments hide the rest
        return -1
    repeats = sum(t in ("*", "+", "{", "(?P=") or bool(re.fullmatch(r"\\\d", t)) for t in tokens)
    groups = sum(token[0] == "(" for token in tokens)
    ways = 2 ** tokens.count("?") * (tokens.count("|") + 1) ** (groups + 1)
    return float((_QUICK_STEPS / ways) ** (1 / (repeats + 1))) - 1 if ways < _QUICK_STEPS else -1


def matches_anything(pattern: str) -> bool:
    """Whether it can match nothing at all at the start of any text, or at its end."""
    tokens = _TOKEN.findall(as_meant(pattern))
    for barred in (_STARTS, _ENDS):
        rest = "".join(_NEVER + t if t in (*_ASSERTIONS, *barred) else t for t in tokens)
        if not pattern_fault(rest) and search(rest, "") is not None:
            return True
    return False


def is_in_slashes(pattern: str) -> bool:
    """Whether it is written as in JavaScript. `/api/` is more likely a piece of a path."""
    found = _IN_SLASHES.fullmatch(pattern)
    return bool(found and (found[2] or _SURELY_NO_PATH.search(found[1])))
