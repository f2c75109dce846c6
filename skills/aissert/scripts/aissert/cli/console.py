"""What a command hands back, and how it talks to the person at the terminal."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.report import Report

_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_SAFE_IN_QUOTES = re.compile(r'[^"$`\\!]*')


@dataclass(frozen=True)
class Outcome:
    """`text` replaces the usual summary, and `data` the usual results object.

    `afterwards` goes to stderr only, and to no file.
    """

    report: Report
    afterwards: Sequence[str] = ()
    text: str | None = None
    data: Mapping[str, object] | None = None


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def ask(question: str, keys: Mapping[str, str]) -> str:
    """One of `keys`, read from stdin. The end of the input answers "q"."""
    say(question)
    while True:
        menu = ", ".join(f"[{key}] {meaning}" for key, meaning in keys.items())
        print(f"{menu}: ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        typed = line.strip().lower() if line else "q"
        for key, meaning in keys.items():
            if typed in (key, meaning) or (typed[:1] == key and typed == meaning.split()[0]):
                return key
        say("Type one of the letters.")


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
