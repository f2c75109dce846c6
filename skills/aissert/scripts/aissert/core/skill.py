"""The skill under test."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Skill:
    """`root` is the plugin that ships the skill, or else the skill's own folder.

    `files` maps each file to mount, relative to `root`, to its hash. They hold no golden set.
    A plugin that is loaded for its own sake has its manifest as `entry`.
    `dependencies` are the plugins that its own depends on, by name, or None for one that was not
    found. Like `node_modules`, they are needed to run it and are no part of its hash.
    """

    name: str
    entry: Path
    root: Path
    plugin: str | None
    files: Mapping[str, str]
    hash: str
    dependencies: Mapping[str, Skill | None] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.plugin}:{self.name}" if self.plugin else self.name
