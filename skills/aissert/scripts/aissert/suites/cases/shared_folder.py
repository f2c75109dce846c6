"""Which of a plugin's skills each case in its evals/ folder is for."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from .find import cases_below
from .owners import SkillNames
from .plugin_evals import read_case, skill_graders, skills_matching


def skills_in(plugin: Path) -> tuple[str, ...]:
    folder = os.path.join(plugin, "skills")
    return tuple(sorted(n for n in os.listdir(folder) if os.path.isfile(f"{folder}/{n}/SKILL.md")))


def cases_for(
    names: SkillNames, skills: tuple[str, ...], suite: Path, evals: Path
) -> tuple[list[str], list[str]]:
    """The folders in `suite` whose cases name that skill, and the names of those that name none.

    A case names a skill by a folder on its path from `evals`, or else in its files.
    """
    own, unclaimed, start = [], [], len(str(evals))
    others = {skill for skill in skills if skill not in names}
    for folder in cases_below(suite, others):
        by_path = [part for part in folder[start:].split(os.sep) if part in skills]
        named = by_path[:1] or _named_inside(folder, skills, _stamp(folder))
        if not others.issuperset(named):
            own.append(folder)
        elif not named:
            unclaimed.append(os.path.basename(folder))
    return own, unclaimed


def _stamp(folder: str) -> tuple[object, ...]:
    """Changes when the case does. Each skill asks about every case, which is then read once."""
    stamps: list[object] = []
    for place in (folder, f"{folder}/graders"):
        with suppress(OSError), os.scandir(place) as entries:
            for state in (entry.stat() for entry in entries if entry.is_file()):
                stamps += (state.st_ctime_ns, state.st_mtime_ns, state.st_size)
    return tuple(stamps)


@lru_cache(maxsize=4096)
def _named_inside(path: str, skills: tuple[str, ...], stamp: object) -> tuple[str, ...]:
    """The first of these to name any: its graders, its prompt, its tags, its folder's name.

    A skill that must not fire is named too, so that `trigger` gets the case.
    """
    case = read_case(folder := Path(path))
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
