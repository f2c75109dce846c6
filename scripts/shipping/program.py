"""How a script ends, and how it calls git and gh."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from typing import NoReturn

from aissert.core.errors import AissertError

from . import ROOT


def exit_with(main: Callable[[], int | None]) -> NoReturn:
    """As in aissert itself, a fault is a short message and exit 2."""
    try:
        sys.exit(main())
    except AissertError as error:
        problems = error.problems
    except OSError as error:
        problems = (f"{error.filename}: {error.strerror}. Check the path and its permissions.",)
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    sys.exit(2)


def call(*words: str, mend: str = "Mend that, and run this again.") -> str:
    """Run a program at the root of the tree, and return its output."""
    try:
        done = subprocess.run(
            words, cwd=ROOT, capture_output=True, encoding="utf-8", errors="replace"
        )
    except FileNotFoundError:
        raise AissertError(f"{words[0]}: is not on PATH. Install it.") from None
    if done.returncode:
        raise AissertError(f"{' '.join(words[:3])}: failed ({done.stderr.strip()}). {mend}")
    return done.stdout.strip()
