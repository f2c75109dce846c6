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


def mount(skill: Skill, destination: Path) -> Path:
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
    text = read_text(skill.entry)
    header = frontmatter.split(text)[0]
    # We invoke the skill by name, which a host refuses for one that is hidden from users.
    write(entry, text.replace(header, _NOT_INVOCABLE.sub("", header), 1))
    return entry
