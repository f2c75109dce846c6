"""Lists and hashes the files of a skill, a plugin or a suite."""

from __future__ import annotations

import codecs
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from ..formats.text import is_litter
from ..runs.folder import RUNS, written_in

T = TypeVar("T")

_NOT_THE_SKILL = {
    *(".git", ".hg", ".svn", RUNS, "node_modules", "__pycache__"),
    *(".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox"),
}
PARTS_OF_A_SET = ("manifest.json", "items")
_looks: list[dict[object, Any]] = []


@contextmanager
def one_look() -> Iterator[None]:
    """Within it, a plugin is walked and hashed once, however many of its skills are loaded.

    It is for a command that loads many skills and edits none. It also serves as a decorator.
    """
    _looks.append({})
    try:
        yield
    finally:
        _looks.pop()


def once_a_look(look: Callable[[Path], T]) -> Callable[[Path], T]:
    """Keeps what it makes of a folder for as long as `one_look` lasts."""

    @wraps(look)
    def remembered(folder: Path) -> T:
        known: dict[object, T] = next(iter(_looks), {})
        if (look, folder) not in known:
            known[look, folder] = look(folder)
        return known[look, folder]

    return remembered


def is_passed_over(name: str) -> bool:
    """Whether a file or folder of this name is a tool's own, and no part of any skill."""
    return name in _NOT_THE_SKILL or is_litter(name) or name.endswith(".pyc")


def walk(
    folder: Path, meet: Callable[[Path], object] = id, above: tuple[Path, ...] = ()
) -> Iterator[Path]:
    """A skill's files. Follows links, as a host does, but not in a circle or into a golden set.

    `meet` is told of each folder and link on the way, also of one that is not entered.
    """
    holds_a_set, of_a_run = is_golden_set(folder), written_in(folder)
    for path in folder.iterdir():
        if is_passed_over(path.name) or path.name in of_a_run:
            continue
        if holds_a_set and path.name in PARTS_OF_A_SET:
            continue
        is_link, is_file = path.is_symlink(), path.is_file()
        if is_link or not is_file:
            meet(path)
        if is_link and path.exists() and _is_in_a_set(path.resolve()):
            continue
        if is_file:
            yield path
        elif path.is_dir() and path.resolve() not in above and not _is_foreign(path):
            yield from walk(path, meet, (*above, folder.resolve()))


def _is_foreign(folder: Path) -> bool:
    if (folder / "pyvenv.cfg").exists():
        return True
    return is_golden_set(folder) and not (folder / "SKILL.md").exists()


def is_golden_set(folder: Path) -> bool:
    manifest = folder / "manifest.json"
    with suppress(OSError):
        return manifest.is_file() and b"target_skill" in manifest.read_bytes().replace(b"\0", b"")
    return False


def _is_in_a_set(path: Path) -> bool:
    parts = (path, *path.parents)
    return any(part.name in PARTS_OF_A_SET and is_golden_set(part.parent) for part in parts)


def file_hash(path: Path) -> str:
    data = path.read_bytes()
    if b"\0" not in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(data).hexdigest()
