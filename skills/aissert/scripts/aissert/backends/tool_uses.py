"""Turns a host's tool call into a `ToolUse`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.trace import READ, RUN, WRITE, ToolUse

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
_READERS = {"cat", "head", "tail", "nl", "less", "more", "sed", "grep", "rg", "jq"}
_TAKES_A_SCRIPT = {"sed", "grep", "rg", "jq"}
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
        path = (_relative(target, folder),)
        return replace(
            use, target=path[0], reads=path * (tool == READ), writes=path * (tool == WRITE)
        )
    if tool != RUN:
        return use
    command = _unwrapped(target)
    touched = [(how, _relative(path, folder)) for how, path in _touched(command)]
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


def _words(command: str) -> list[str]:
    """A here-document's body, and what follows it, is not read."""
    head, marker, rest = command.partition("<<")
    lexer = shlex.shlex(
        (head + marker + rest.partition("\n")[0]).replace("\n", " ; "),
        posix=True,
        punctuation_chars=True,
    )
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return []


def _unwrapped(command: str) -> str:
    """Codex reports `bash -lc '...'`."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    wrapped = len(words) == 3 and Path(words[0]).name in _SHELLS and words[1] in ("-c", "-lc")
    return words[2] if wrapped else command


def _touched(command: str) -> Iterator[tuple[str, str]]:
    """What plain commands read and write, in order. A script's own doings cannot be seen."""
    simple: list[str] = []
    for word in (*_words(command), ";"):
        if word in (";", "&&", "||", "|", "&"):
            yield from _touched_by(simple)
            simple = []
        else:
            simple.append(word)


def _touched_by(words: list[str]) -> Iterator[tuple[str, str]]:
    pairs = list(zip(["", *words], words))
    operands = [
        word
        for before, word in pairs[1:]
        if word and word[0] not in "-<>" and before[:1] not in ("<", ">") and not word.isdigit()
    ]
    program = Path(words[0]).name if words else ""
    in_place = program == "sed" and any(word.startswith("-i") for word in words)
    if program == "tee" or program in _READERS:
        how = WRITE if program == "tee" or in_place else READ
        yield from ((how, path) for path in operands[program in _TAKES_A_SCRIPT :])
    yield from ((WRITE, w) for before, w in pairs if before in (">", ">>") and w != "/dev/null")
