"""Tells from a server's count of tokens that it did not read a whole prompt.

The model's tokenizer is unknown, so the count is held against a floor that holds for any.
"""

from __future__ import annotations

import re

_KILO = 1024
_WORD = re.compile(r"[^\W_][^\s,]*")
_PIECE = re.compile(r"(?:[A-Za-z']|[^\x00-\x7f\s])+|[0-9]{1,3}|[!-/:-@\[-`{-~]+(?![A-Za-z])")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{4}")  # kana and Han


def fewest_tokens(text: str, counted: int) -> int:
    """A floor under the text's tokens, to hold against the number that a server `counted`.

    Chinese and Japanese have no spaces, so there each new group of four characters counts.
    """
    groups, most = len({group[0] for group in _UNSPACED.finditer(text)}), len(text) // 4
    if _fills_a_window(counted):  # seldom by chance, so the floor needs no margin
        return min(max(_count(_PIECE, text), 2 * groups), most)
    # A token seldom spans two words, though it may hold a whole rule of dashes or a long word.
    return min(max(_count(_WORD, text), groups), most) * 4 // 5


def was_cut(text: str, counted: int) -> bool:
    """No window is under 1,024 tokens, so a low count for a shorter text is only a careless one."""
    return fewest_tokens(text, counted) > max(counted, _KILO)


def _fills_a_window(tokens: int) -> bool:
    """Ollama cuts a prompt to its window, or to half of that and a few tokens."""
    return tokens >= _KILO - 1 and (tokens + 1) % _KILO <= 5


def _count(pattern: re.Pattern[str], text: str) -> int:
    return sum(1 for _ in pattern.finditer(text))
