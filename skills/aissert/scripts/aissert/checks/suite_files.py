"""The files of a suite that its commands name through `${SUITE}`."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..formats.text import is_litter

_SUITE = "${SUITE}/"
_IN_A_SCRIPT = re.compile(r"""\$\{SUITE\}["']?/([^\s'";&|<>()]+)""")


def suite_files(commands: Iterable[Sequence[str]], suite: Path) -> dict[str, str]:
    """A hash of each, by its path from `suite`. A folder stands for all that it holds."""
    words = [word for command in commands for word in command]
    names = {word.removeprefix(_SUITE) for word in words if word.startswith(_SUITE)}
    names.update(name for word in words for name in _IN_A_SCRIPT.findall(word))
    return {
        Path(os.path.relpath(file, suite)).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for name in sorted(names)
        for file in _files_at(suite / name.lstrip("/"), suite)
    }


def _files_at(path: Path, suite: Path) -> Iterator[Path]:
    """A folder that holds the whole suite would hold its runs too, so it stands for nothing."""
    if os.path.isfile(path):
        yield path
    elif os.path.isdir(path) and not suite.resolve().is_relative_to(path.resolve()):
        for file in sorted(path.rglob("*")):
            is_cache = {"__pycache__", ".git"}.intersection(file.relative_to(path).parts)
            if file.is_file() and not (is_cache or is_litter(file.name)):
                yield file
