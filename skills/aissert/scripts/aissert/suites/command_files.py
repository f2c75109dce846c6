"""The files of a suite that its commands run, so that an edit to one is noticed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .file_tree import file_hash, walk
from .named_files import is_script

_SUITE = "${SUITE}"
_IN_A_SCRIPT = re.compile(r"""\$\{SUITE\}["']?/([^\s'";&|<>()]+)""")
_NAME = re.compile(r"[\w.-]+")
_LONGEST_SCRIPT = 1 << 20  # bytes


def command_files(commands: Iterable[Sequence[str]], suite: Path | None) -> dict[str, str]:
    """The hash of each, by its path from the suite's folder.

    A script's neighbours count if it mentions them, as it does a module that it imports.
    """
    words = [word for command in commands for word in command if _SUITE in word]
    if not (words and suite):
        return {}
    known, found = list(walk(suite)), dict[Path, str]()
    waiting = [file for word in words for file in _named(word, suite, known)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found[file] = file_hash(file)
            if file.stat().st_size <= _LONGEST_SCRIPT:
                text = file.read_text(encoding="utf-8", errors="replace")
                waiting += _mentioned(text, file.parent, known)
    return {Path(os.path.relpath(file, suite)).as_posix(): found[file] for file in sorted(found)}


def server_scripts(servers: Iterable[Mapping[str, Any]], suite: Path | None) -> dict[str, str]:
    """As `command_files`, for MCP servers. Their data is left out, since they may write to it."""
    lines = ((server.get("command"), server.get("args")) for server in servers)
    commands = (
        [str(one), *map(str, more if isinstance(more, list) else ())] for one, more in lines
    )
    files = command_files(commands, suite)
    return {name: mark for name, mark in files.items() if suite and _is_code(suite / name)}


def _is_code(file: Path) -> bool:
    with file.open(encoding="utf-8", errors="replace") as stream:
        return is_script(file.name, stream.read(2))


def _named(word: str, suite: Path, known: Sequence[Path]) -> Iterator[Path]:
    """A word may be one path with spaces in it, or a whole line for a shell."""
    rest = word.rpartition(_SUITE)[2]
    for name in {rest.lstrip("/"), *_IN_A_SCRIPT.findall(word)}:
        path = Path(os.path.normpath(suite / name.partition("::")[0]))
        if os.path.isdir(path):
            yield from walk(path)
        elif os.path.isfile(path):
            yield path
        elif "*" in name:
            yield from (file for file in known if file.match(name))
    if not rest.startswith("/"):  # as in `cd ${SUITE} && make check`
        yield from _mentioned(word, suite, known)


def _mentioned(text: str, folder: Path, known: Sequence[Path]) -> Iterator[Path]:
    """The files below `folder` whose whole path from there the text has, part by part."""
    names = {part for name in _NAME.findall(text) for part in (name, *name.split("."))}
    for file in (file for file in known if folder in file.parents):
        *above, last = file.relative_to(folder).parts
        is_module = file.suffix in (".py", ".js", ".mjs", ".ts", ".rb")
        is_meant = last in names or (is_module and file.stem in (*names, "__init__"))
        if is_meant and names.issuperset(above):
            yield file
