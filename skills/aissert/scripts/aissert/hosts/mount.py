"""The copy of a skill that a target gets to see."""

from __future__ import annotations

import re
import shutil
from contextlib import suppress
from pathlib import Path

from ..core.files import write
from ..core.skill import Skill
from ..formats import frontmatter
from ..formats.text import read_text

_NOT_INVOCABLE = re.compile(r"^user-invocable[ \t]*:.*\n", re.MULTILINE)


def folder_name(skill: Skill) -> str:
    return re.sub(r"[^\w-]", "-", skill.name)


def places_of(skill: Skill, copy: Path) -> dict[str, str]:
    """What `${SKILL}` and `${PLUGIN}` stand for, once the skill is mounted at `copy`."""
    folder = copy / skill.entry.parent.relative_to(skill.root)
    return {"SKILL": folder.as_posix(), "PLUGIN": copy.as_posix()}


def mount(skill: Skill, destination: Path, invoked: bool = True) -> Path:
    """Copy the skill, or its plugin, to `destination`, and return the copy's SKILL.md."""
    for name in skill.files:
        copy = destination / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(skill.root / name, copy)
    for folder in {skill.root, skill.entry.parent}:
        if (folder / "node_modules").is_dir():  # needed to run, though not part of the hash
            with suppress(OSError):
                link = destination / folder.relative_to(skill.root) / "node_modules"
                link.symlink_to(folder / "node_modules", target_is_directory=True)
    entry = destination / skill.entry.parent.relative_to(skill.root) / "SKILL.md"
    if skill.entry.suffix == ".json":  # a whole plugin
        return entry
    text = read_text(skill.entry)
    header = frontmatter.split(text)[0]
    # We invoke the skill by name, which a host refuses for one that is hidden from users.
    write(entry, text.replace(header, _NOT_INVOCABLE.sub("", header), 1) if invoked else text)
    return entry
