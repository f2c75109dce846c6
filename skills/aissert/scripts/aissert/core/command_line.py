"""Spells out an aissert command for the user to paste."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_SAFE_IN_QUOTES = re.compile(r'[^"$`\\!]*')


def command_line(*words: str) -> str:
    """A command to paste, in the form that the skills' `allowed-tools` rule matches."""
    launcher = Path(__file__).resolve().parents[2] / "run.py"
    python = "python3" if os.name != "nt" and shutil.which("python3") else _word(sys.executable)
    if launcher.is_file() and launcher.parent.name == "scripts":
        program = f"{python} {_quoted(str(launcher))}"
    elif Path(sys.argv[0]).stem == "aissert" and shutil.which("aissert"):
        program = "aissert"
    else:
        program = f"{_word(sys.executable)} -m aissert"
    return " ".join((program, *map(_word, words)))


def _word(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else _quoted(word)


def _quoted(word: str) -> str:
    if os.name == "nt":
        return '"' + word.replace('"', '\\"') + '"'
    return f'"{word}"' if _SAFE_IN_QUOTES.fullmatch(word) else shlex.quote(word)
