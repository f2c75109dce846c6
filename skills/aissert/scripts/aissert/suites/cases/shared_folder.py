"""Which of a plugin's skills each case in its evals/ folder is for."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from .find import CASE_FILES
from .plugin_evals import read_case, skill_graders, skills_matching


def skills_of_case(folder: Path, start: Path, skills: Sequence[str]) -> Sequence[str]:
    """Those of the `skills` that it names, by its path from `start` or else in its files."""
    parts = folder.parts[len(start.parts) :]
    if named := [part for part in parts if part in skills]:
        return named[:1]
    return _named_inside(folder, tuple(skills), _stamp(folder))


def _stamp(folder: Path) -> tuple[object, ...]:
    """Changes when the case does. Each skill asks about every case, which is then read once."""
    paths = [os.path.join(folder, name) for name in CASE_FILES]
    with suppress(OSError), os.scandir(os.path.join(folder, "graders")) as graders:
        paths += [grader.path for grader in graders]
    stamps: list[object] = []
    for path in paths:
        try:
            state = os.stat(path)
        except OSError:
            continue
        stamps.append((path, state.st_ino, state.st_mtime_ns, state.st_size))
    return tuple(stamps)


@lru_cache(maxsize=4096)
def _named_inside(folder: Path, skills: tuple[str, ...], stamp: object) -> tuple[str, ...]:
    """The first of these to name any: its graders, its prompt, its tags, its folder's name.

    A skill that must not fire is named too, so that `trigger` gets the case.
    """
    case = read_case(folder)
    wanted, unwanted = list[str](), list[str]()
    for pattern, fires in skill_graders(case.graders):
        if pattern or not fires:
            (wanted if fires else unwanted).extend(skills_matching(pattern, skills))
    prompt, tags = str(case.keys.get("prompt")), re.findall(r"[\w-]+", str(case.keys.get("tags")))
    invoked = re.findall(r"(?:\A\s*/|\$)(?:[\w-]+:)?([\w-]+)", prompt)
    leading = [name for name in skills if re.match(rf"{re.escape(name)}[-_]", folder.name)]
    named = (
        wanted
        or [name for name in skills if name in invoked]
        or [name for name in skills if name in tags]
        or sorted(leading, key=len)[-1:]
    )
    return (*named, *unwanted)
