"""The copy of a skill that a target gets to see, and the originals that it must not."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ..core.files import outermost, write
from ..core.skill import Skill
from ..core.workspace import Workspace
from ..formats import frontmatter
from ..formats.text import read_text

_NOT_INVOCABLE = re.compile(r"^user-invocable[ \t]*:.*\n", re.MULTILINE)
_MOST_HIDDEN = 60  # below one folder: a host is told of each on its command line


def folder_name(skill: Skill) -> str:
    return re.sub(r"[^\w-]", "-", skill.name)


def places_of(skill: Skill, copy: Path) -> dict[str, str]:
    """What `${SKILL}` and `${PLUGIN}` stand for, once the skill is mounted at `copy`."""
    folder = copy / skill.entry.parent.relative_to(skill.root)
    return {"SKILL": folder.as_posix(), "PLUGIN": copy.as_posix()}


def mount(skill: Skill, destination: Path, invoked: bool = True) -> Path:
    """Copy the skill, or its plugin, to `destination`, and return the copy's SKILL.md."""
    for name in skill.contents.mounted:
        copy = destination / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(skill.root / name, copy)
    for modules in _node_modules(skill):
        with suppress(OSError):
            link = destination / modules.relative_to(skill.root)
            link.symlink_to(modules, target_is_directory=True)
    entry = destination / skill.entry.parent.relative_to(skill.root) / "SKILL.md"
    if skill.entry.suffix == ".json":  # a whole plugin
        return entry
    text = read_text(skill.entry)
    header = frontmatter.split(text)[0]
    # We invoke the skill by name, which a host refuses for one that is hidden from users.
    write(entry, text.replace(header, _NOT_INVOCABLE.sub("", header), 1) if invoked else text)
    return entry


def denied_paths(workspace: Workspace) -> tuple[Path, ...]:
    """The hidden files and folders. Very many give way to a folder that holds them."""
    hidden = outermost(*workspace.hidden)
    counts = Counter(folder for path in hidden for folder in list(path.parents)[:2])
    needed = [Path(tempfile.gettempdir()), Path(os.path.expanduser("~"))]
    needed += (Path(folder) for folder in os.get_exec_path() if folder)
    needed += (modules for skill in workspace.skills for modules in _node_modules(skill))
    crowded = [folder for folder, count in counts.items() if count > _MOST_HIDDEN]
    for folder in sorted(crowded, reverse=True):  # the innermost first
        is_crowded = sum(folder in path.parents for path in hidden) > _MOST_HIDDEN
        if is_crowded and not any(place.resolve().is_relative_to(folder) for place in needed):
            hidden = outermost(folder, *hidden)
    return hidden


def _node_modules(skill: Skill) -> list[Path]:
    """They are needed to run, though no part of the hash."""
    places = {folder / "node_modules" for folder in (skill.root, skill.entry.parent)}
    return [place for place in places if place.is_dir()]
