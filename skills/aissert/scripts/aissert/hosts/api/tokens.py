"""A floor under a text's length in tokens, whatever the model's tokenizer."""

from __future__ import annotations

import re

_WORD = re.compile(r"[^\W_][^\s,]*")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{4}")  # kana and Han


def fewest_tokens(text: str) -> int:
    """A token seldom spans two words, though it may hold a whole rule of dashes or a long word.

    Chinese and Japanese have no spaces, so there each new group of four characters counts.
    """
    words = sum(1 for _ in _WORD.finditer(text))
    groups = len({group[0] for group in _UNSPACED.finditer(text)})
    return min(max(words, groups), len(text) // 4) * 4 // 5
