"""The skill under test."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from .digest import digest


@dataclass(frozen=True)
class SkillInputs:
    """The paths whose change touches a skill, whether or not a file lies there now.

    `covers` takes a path from `root`. `linked` are further places, such as where its links lead.
    """

    root: Path
    covers: Callable[[str], bool]
    linked: tuple[Path, ...] = ()

    def touches(self, path: Path) -> bool:
        """Whether an edit, a new file or a deletion at this absolute path changes the skill.

        Case files do not, nor do a plugin's README and its other skills. A path that holds the
        skill does, as a submodule's may.
        """
        if any(path.is_relative_to(place) or place.is_relative_to(path) for place in self.linked):
            return True
        if self.root.is_relative_to(path):
            return True
        return path.is_relative_to(self.root) and self.covers(
            path.relative_to(self.root).as_posix()
        )


@dataclass(frozen=True)
class Contents:
    """What lies in a skill's root, beyond what its hash covers. A file is hashed when asked for.

    `mounted` is what an agent is given: all but the answer keys. `whole` is what the first release
    gave it, and hashed. `needs` gives the files that a script names, directly or not.
    """

    mounted: Mapping[str, str]
    whole: Mapping[str, str]
    needs: Callable[[str], Iterable[str]] = lambda name: ()


@dataclass(frozen=True)
class Skill:
    """`root` is the plugin that ships the skill, or else the skill's own folder.

    `files` maps each file that `hash` covers, relative to `root`, to its hash: the skill's folder,
    what loads with it, and what those name. A plugin that is loaded for its own sake has its
    manifest as `entry`. `dependencies` are the plugins that its own depends on, by name, or None
    for one that was not found. Like `node_modules`, they are needed to run it and are no part of
    its hash.
    """

    name: str
    entry: Path
    root: Path
    plugin: str | None
    files: Mapping[str, str]
    hash: str
    contents: Contents = field(compare=False, repr=False)
    inputs: SkillInputs = field(compare=False, repr=False)
    dependencies: Mapping[str, Skill | None] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.plugin}:{self.name}" if self.plugin else self.name

    @cached_property
    def as_first_hashed(self) -> Skill:
        """With the hash that the first release gave it, which older runs hold."""
        return replace(self, hash=digest(dict(self.contents.whole)))
