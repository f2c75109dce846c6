"""What an agent changed in its workspace, kept so that an oracle can run after the folder is gone.

A snapshot has contents, modes, links and deletions. It has no times, and no `__pycache__`.
"""

from __future__ import annotations

import base64
import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from ..core.attempt import WorkspaceLost
from ..core.evidence import DELETED, FILE, FOLDER, LINK, FileChange
from .stage import given_mode, lay_out
from .texts import without_keys

MOST_BYTES = 1024 * 1024  # of changed files, in all
MOST_CHANGES = 2000


class _Unrestorable(Exception):
    """A copy would be too large, would hold a key, or would not behave as the workspace does."""


def take(folder: Path, given: Mapping[str, bytes]) -> dict[str, FileChange] | None:
    """How `folder` differs from the given files, by path. None if it cannot be restored.

    The folder's parent is the trial's scratch folder. A file that names it would mislead an
    oracle in any other place.
    """
    changes, missing, room = {}, set(given), MOST_BYTES
    try:
        for path in _walk(folder):
            name = path.relative_to(folder).as_posix()
            missing.discard(name)
            if change := _change_at(path, folder, given.get(name), room):
                changes[name] = change
                room -= path.stat().st_size if change.kind == FILE and change.content else 0
            if len(changes) > MOST_CHANGES:
                return None
        _require_storable(" ".join(changes).encode("utf-8"), folder)
    except (_Unrestorable, OSError, UnicodeError):
        return None
    return changes | {name: FileChange(DELETED) for name in sorted(missing)}


def restore(changes: Mapping[str, FileChange], given: Mapping[str, bytes], folder: Path) -> None:
    """Make `folder`, which must be new, as the agent left it.

    A run folder may come from anyone, so no path is followed out of `folder`.
    """
    try:
        kinds = {_inside(folder, name): change for name, change in changes.items()}
        files = {name: data for name, data in given.items() if name not in changes}
        for name, change in changes.items():
            if change.kind == FILE:
                is_as_given = change.content is None
                files[name] = given[name] if is_as_given else base64.b64decode(change.content or "")
        lay_out(files, folder)
        for path in (path for path, change in kinds.items() if change.kind == FOLDER):
            path.mkdir(parents=True, exist_ok=True)
        for path, change in kinds.items():  # after all that is written, so none is written through
            if change.kind == LINK:
                if path.parent.resolve() != path.parent:
                    raise ValueError(f"{path.name} lies behind a link")
                path.symlink_to(change.content or "")
        for path, change in sorted(kinds.items(), reverse=True):  # a folder may be read-only
            if change.kind in (FILE, FOLDER):
                path.chmod(change.mode & 0o777)
    except (OSError, ValueError, KeyError) as error:
        raise WorkspaceLost(f"the trial's workspace cannot be restored ({error}).") from None


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        is_folder = path.is_dir() and not path.is_symlink()
        if not (is_folder and path.name == "__pycache__"):
            yield path
            yield from _walk(path) if is_folder else ()


def _change_at(path: Path, folder: Path, given: bytes | None, room: int) -> FileChange | None:
    status = path.lstat()
    mode = status.st_mode & 0o777
    if stat.S_ISDIR(status.st_mode):
        return FileChange(FOLDER, mode)
    if stat.S_ISLNK(status.st_mode):
        return FileChange(LINK, content=_link_target(path, folder))
    if not stat.S_ISREG(status.st_mode):
        raise _Unrestorable
    if given is not None and status.st_size == len(given) and path.read_bytes() == given:
        return None if mode == given_mode(given) else FileChange(FILE, mode)
    if status.st_size > room:
        raise _Unrestorable
    data = path.read_bytes()
    _require_storable(data, folder)
    return FileChange(FILE, mode, base64.b64encode(data).decode("ascii"))


def _link_target(path: Path, folder: Path) -> str:
    target = os.readlink(path)
    if Path(target).is_relative_to(folder):
        target = os.path.relpath(target, path.parent)
    reached = Path(os.path.normpath(path.parent / target))
    if not (os.path.isabs(target) or reached.is_relative_to(folder)):
        raise _Unrestorable
    _require_storable(target.encode("utf-8"), folder)
    return target


def _require_storable(data: bytes, folder: Path) -> None:
    text = data.decode("utf-8", "replace")
    if folder.parent.name in text or without_keys(text) != text:
        raise _Unrestorable


def _inside(folder: Path, name: str) -> Path:
    path = folder / name
    if ".." in (*PurePosixPath(name).parts, *path.parts) or folder not in path.parents:
        raise ValueError(f"{name} is outside it")
    return path
