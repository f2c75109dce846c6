"""Text and status marks. Whatever a skill or a model wrote goes through `escaped`."""

from __future__ import annotations

import re
from html import escape

from ..summary import printable

LONGEST = 4000  # characters that are shown of a tool's result or of a file
TONES = {"pass": "good", "fail": "bad", "gap": "bad", "error": "doubt", "waiting": "doubt"}
SIGNS = {"good": "\u2713", "bad": "\u2717", "doubt": "?", "plain": "\u2013"}


def escaped(text: str) -> str:
    return escape(printable(text))


def breakable(name: str) -> str:
    """A long name wraps where its parts meet."""
    return re.sub(r"[./_](?=\w)", r"\g<0><wbr>", escaped(name))


def badge(tone: str, word: str) -> str:
    """A sign and a word, so that nothing rests on colour."""
    return f'<span class="badge {tone}">{SIGNS[tone]} {escaped(word)}</span>'


def status_badge(status: str) -> str:
    return badge(TONES.get(status.lower(), "plain"), status)


def left_out(count: int) -> str:
    return f"\n<small>[{count:,} more characters are in the run folder]</small>\n" if count else ""
