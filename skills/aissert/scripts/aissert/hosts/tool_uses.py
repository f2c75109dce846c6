"""Turns a host's tool call into a `ToolUse`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.evidence import READ, RUN, WRITE, ToolUse
from . import shell_files

_NEUTRAL = {
    "Read": READ,
    "Bash": RUN,
    "Skill": "skill",
    "Agent": "agent",
    "Task": "agent",
    **dict.fromkeys(("Write", "Edit", "NotebookEdit", "file_change"), WRITE),
    **dict.fromkeys(("Glob", "Grep"), "search"),
    **dict.fromkeys(("WebFetch", "WebSearch", "web_search"), "web"),
    "command_execution": RUN,
}
_TARGETS = ("file_path", "notebook_path", "command", "skill", "url", "query", "pattern", "path")
_SHELLS = {"bash", "sh", "zsh"}


def tool_use(
    native: str,
    arguments: Mapping[str, Any],
    result: str,
    folder: Path,
    *,
    error: bool,
    denied: bool,
) -> ToolUse:
    """Paths inside `folder`, the workspace, become relative."""
    tool = _NEUTRAL.get(native, native)
    target = next((str(arguments[key]) for key in _TARGETS if arguments.get(key)), "")
    use = ToolUse(tool, native, target, arguments, result, error or denied, denied)
    if tool in (READ, WRITE):
        path = _relative(target, folder)
        use = replace(use, target=path)
        return replace(use, reads=(path,)) if tool == READ else replace(use, writes=(path,))
    if tool != RUN:
        return use
    command = _unwrapped(target)
    touched = [(how, _relative(path, folder)) for how, path in shell_files.touched(command)]
    # A read that the same command then overwrites shows nothing of the result.
    last = {path: how for how, path in touched}
    reads = tuple(dict.fromkeys(path for how, path in touched if how == READ))
    writes = tuple(dict.fromkeys(path for how, path in touched if how == WRITE))
    stale = {path for path in reads if last[path] == WRITE}
    return replace(
        use, target=command, reads=tuple(p for p in reads if p not in stale), writes=writes
    )


def _relative(path: str, folder: Path) -> str:
    full = Path(os.path.normpath(folder / path))
    return (full.relative_to(folder) if full.is_relative_to(folder) else full).as_posix()


def _unwrapped(command: str) -> str:
    """Codex reports `bash -lc '...'`."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    wrapped = len(words) == 3 and Path(words[0]).name in _SHELLS and words[1] in ("-c", "-lc")
    return words[2] if wrapped else command
