"""Ids that are safe as file names, whatever they were made from."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterable
from itertools import count

_LONGEST = 50  # characters, of up to four bytes each
_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(?:com|lpt)\d")


def slug(text: str) -> str:
    encoding = sys.getfilesystemencoding()
    text = unicodedata.normalize("NFC", text).encode(encoding, "replace").decode(encoding)
    kept = (
        letter if letter == "_" or unicodedata.category(letter)[0] in "LNM" else " "
        for letter in text
    )
    name = "-".join("".join(kept).split())[:_LONGEST].rstrip("-")
    return f"{name}-case" if _DEVICE.fullmatch(name) else name


class Names:
    """Hands out ids that differ even on a file system that ignores case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}
        self._numbers: dict[str, count[int]] = {}

    def take(self, wanted: str) -> str:
        name = wanted
        while name.casefold() in self._taken:
            name = f"{wanted}-{next(self._numbers.setdefault(wanted, count(2)))}"
        self._taken.add(name.casefold())
        return name
