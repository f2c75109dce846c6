"""The difference between two versions of a skill's texts."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping

_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # as `patch` sees it: a form feed ends no line


def unified(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """As `git apply` and `patch -p1` take it, in the folder that the names start at."""
    lines: list[str] = []
    for name in dict.fromkeys((*before, *after)):
        old, new = (_LINE.findall(side.get(name, "")) for side in (before, after))
        end = "\t" if " " in name else ""
        lines += difflib.unified_diff(old, new, f"a/{name}{end}", f"b/{name}{end}")
    return "".join(x if x.endswith("\n") else f"{x}\n\\ No newline at end of file\n" for x in lines)
