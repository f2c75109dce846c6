"""Text and status marks. Whatever a skill or a model wrote goes through `escaped`."""

from __future__ import annotations

from html import escape

from ..summary import printable

TONES = {"pass": "good", "fail": "bad", "gap": "bad", "error": "doubt", "waiting": "doubt"}
SIGNS = {"good": "\u2713", "bad": "\u2717", "doubt": "?", "plain": "\u2013"}


def escaped(text: str) -> str:
    return escape(printable(text))


def badge(tone: str, word: str) -> str:
    """A sign and a word, so that nothing rests on colour."""
    return f'<span class="badge {tone}">{SIGNS[tone]} {escaped(word)}</span>'


def status_badge(status: str) -> str:
    return badge(TONES.get(status.lower(), "plain"), status)
