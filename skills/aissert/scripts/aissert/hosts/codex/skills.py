"""What a Codex session did with skills. It has no event for that: a pick is a read of SKILL.md."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.evidence import RUN, ToolUse
from ...core.skill import Skill
from ...formats import frontmatter
from ..events import text_of

Log = Sequence[Mapping[str, Any]]


class Catalog:
    """The skills that a session can see: Codex's own, and those that were added."""

    def __init__(self, workspace: Path, home: Path) -> None:
        self._workspace = workspace
        self._roots: list[tuple[Path, str | None]] = [(home / "skills", None)]

    def add(self, root: Path, plugin: str | None) -> None:
        self._roots.insert(-1, (root, plugin))

    def read_by(self, calls: Sequence[ToolUse]) -> tuple[str, ...]:
        """A listing that only names the file is no pick. A command that printed its header is."""
        labels = []
        for call in calls:
            if call.tool == RUN and "SKILL.md" in call.target:
                paths = {self._workspace / path for path in call.reads}
                for path, name, label in self._entries():
                    header = rf"""^[\d\s:]*name\s*:\s*["']?{re.escape(name)}["']?\s*$"""
                    if re.search(header, call.result, re.M) or (path in paths and not call.error):
                        labels.append(label)
        return tuple(dict.fromkeys(labels))

    def _entries(self) -> Iterator[tuple[Path, str, str]]:
        for root, plugin in self._roots:
            for path in sorted(root.rglob("SKILL.md")):
                text = path.read_text("utf-8-sig", "replace")
                name = frontmatter.name_in(text) or path.parent.name
                yield path, name, f"{plugin}:{name}" if plugin else name


def is_injected(log: Log) -> bool:
    return any(text.startswith("<skill>") for text in _said("user", log))


def is_described(skill: Skill, log: Log) -> bool:
    """Whether the list that the model was sent gives more than the skill's name and file."""
    line = re.compile(rf"^- {re.escape(skill.label)}: (?!\(file: )\S", re.MULTILINE)
    return any(map(line.search, _said("developer", log)))


def _said(role: str, log: Log) -> Iterator[str]:
    return (text_of(entry.get("content")) for entry in log if entry.get("role") == role)
