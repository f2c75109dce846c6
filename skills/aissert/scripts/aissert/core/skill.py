"""The skill under test."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Skill:
    """`root` is the plugin that ships the skill, or else the skill's own folder.

    `files` maps each file to mount, relative to `root`, to its hash. They hold no golden set.
    """

    name: str
    entry: Path
    root: Path
    plugin: str | None
    files: Mapping[str, str]
    hash: str
