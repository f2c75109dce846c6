"""Text and status marks. Whatever a skill or a model wrote goes through `escaped`."""

from __future__ import annotations

from html import escape

from ..summary import printable

_LONGEST = 4000  # characters of a tool's result or of a file
TONES = {"pass": "good", "fail": "bad", "gap": "bad", "error": "doubt", "waiting": "doubt"}
SIGNS = {"good": "\u2713", "bad": "\u2717", "doubt": "?", "plain": "\u2013"}


def escaped(text: str) -> str:
    return escape(printable(text))


def badge(tone: str, word: str) -> str:
    """A sign and a word, so that nothing rests on colour."""
    return f'<span class="badge {tone}">{SIGNS[tone]} {escaped(word)}</span>'


def status_badge(status: str) -> str:
    return badge(TONES.get(status.lower(), "plain"), status)


def cut(text: str) -> str:
    rest = len(text) - _LONGEST
    return (
        f"{text[:_LONGEST]}\n[{rest:,} more characters are in the run folder]" if rest > 0 else text
    )
