"""Regular expressions that people wrote."""

from __future__ import annotations

import re
import warnings

_POSIX_CLASS = re.compile(r"(?<!\\)\[[^]]*\[:(?:[a-z]+):\]")


def pattern_fault(pattern: str) -> str | None:
    """Why a pattern cannot be used, or None.

    POSIX classes are refused, since Python reads `[[:digit:]]` as a few letters and a bracket.
    """
    if _POSIX_CLASS.search(pattern):
        return r"Python has no POSIX classes; write \d, \w, \s or a range"
    try:
        with warnings.catch_warnings():  # of what a later Python may read otherwise
            warnings.simplefilter("ignore", FutureWarning)
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return str(error)
    return None
