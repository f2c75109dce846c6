"""File patterns as people write them, spelled out in the few signs that `fnmatch` knows."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from ..core.errors import AissertError
from ..formats.fields import describe

_MOST_SPELLINGS = 1000
_BRACES = re.compile(r"\{([^{},]*(?:,[^{},]*)+)\}")
_ANY_FOLDERS = re.compile(r"(?<![^/])(?:\*\*/)+")


@lru_cache(maxsize=1024)
def spellings(pattern: str) -> tuple[str, ...]:
    """`**/*.{md,txt}` as `*.md`, `*/*.md`, `*.txt` and `*/*.txt`."""
    queue, plain = [pattern.replace("[^", "[!")], []
    for glob in queue:
        if found := _BRACES.search(glob):
            choices = found[1].split(",")
        elif found := _ANY_FOLDERS.search(glob):
            choices = ["", "*/"]
        else:
            plain.append(glob)
            continue
        queue += [glob[: found.start()] + choice + glob[found.end() :] for choice in choices]
        if len(queue) > _MOST_SPELLINGS:
            raise AissertError(f"{describe(pattern)} has too many choices in braces. Use *.")
    return tuple(dict.fromkeys(plain))


def matches(name: str, pattern: str) -> bool:
    """Whether a path is `pattern`, or fits it as a glob.

    `*` stands for anything, folders included, and `**/` for any number of folders, or none.
    """
    return name == pattern or any(fnmatchcase(name, glob) for glob in spellings(pattern))
