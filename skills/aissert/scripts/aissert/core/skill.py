"""The skill under test, and what its workspace may do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Allowance:
    """What a target may use beyond reading and writing in its workspace."""

    tools: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    max_turns: int | None = None


@dataclass(frozen=True)
class Workspace:
    """For backends that mount a skill: what to load, and the folders to keep from it."""

    skill: Skill | None
    allowance: Allowance
    hidden: tuple[Path, ...]
