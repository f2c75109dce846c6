"""Spells out an aissert command for the user to paste."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from .process import Children

_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_SAFE_IN_QUOTES = re.compile(r'[^"$`\\!]*')
_PYTHONS = ("python3", "python", "py -3")  # a bare `py` would obey run.py's first line
_IS_RECENT = "import sys; sys.exit(sys.hexversion < 0x3090000)"
_PROBE_SECONDS = 10.0


def command_line(*words: str) -> str:
    """A command to paste, in the form that the skills' `allowed-tools` rule matches."""
    if script := launcher():
        program = f"{_python()} {_quoted(str(script))}"
    elif Path(sys.argv[0]).stem == "aissert" and shutil.which("aissert"):
        program = "aissert"
    else:
        program = f"{_word(sys.executable)} -m aissert"
    return " ".join((program, *map(_word, words)))


def launcher() -> Path | None:
    """run.py, unless the package was installed without it."""
    script = Path(__file__).resolve().parents[2] / "run.py"
    return script if script.is_file() and script.parent.name == "scripts" else None


@cache
def _python() -> str:
    """A name that starts Python. On Windows, `python3` may be a stub that only offers the Store."""
    found = {name: path for name in _PYTHONS if (path := shutil.which(name.split()[0]))}
    for name, path in found.items():
        with suppress(OSError):
            if os.path.samefile(path, sys.executable):
                return name
    for name, path in found.items():
        with suppress(OSError):
            if not Children().run([path, "-S", "-c", _IS_RECENT], "", _PROBE_SECONDS).code:
                return name
    return _word(sys.executable)


def _word(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else _quoted(word)


def _quoted(word: str) -> str:
    if os.name == "nt":
        return '"' + word.replace('"', '\\"') + '"'
    return f'"{word}"' if _SAFE_IN_QUOTES.fullmatch(word) else shlex.quote(word)
