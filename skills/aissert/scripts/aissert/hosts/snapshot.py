"""What an agent made, kept for people to open and for an oracle to run on after the folder is gone.

A snapshot has contents, modes, links and deletions. It has no times, and no `__pycache__`.
"""

from __future__ import annotations

import base64
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..core.attempt import WorkspaceLost
from ..core.evidence import DELETED, FILE, FOLDER, LINK, OMITTED, FileChange
from ..core.secrets import hide
from ..formats.documents import is_document, texts_within
from .stage import given_mode, lay_out

MOST_BYTES = 8 * 1024 * 1024  # of changed files, in all
MOST_CHANGES = 2000


class _NotKept(Exception):
    """Says why a path cannot be stored."""


class Snapshot:
    """How `folder` differs from the given files: `changes`, by path.

    The folder's parent is the trial's scratch folder. A file that names it would mislead an
    oracle in any other place.
    """

    def __init__(self, folder: Path, given: Mapping[str, bytes]) -> None:
        self.changes: dict[str, FileChange] = {}
        self._folder, self._given = folder, given
        self._room, self._is_faithful = MOST_BYTES, True

    def keep(self, names: Iterable[str]) -> None:
        """Store the files that the agent made. One that is not kept is named with the cause."""
        for name in names:
            try:
                if name.endswith("/") or len(self.changes) >= MOST_CHANGES:
                    raise _NotKept(f"is past the {MOST_CHANGES:,} files that are kept of a trial")
                self._store(name, None)
            except (_NotKept, OSError) as error:
                cause = (
                    f"cannot be read ({error.strerror})" if isinstance(error, OSError) else error
                )
                self.changes[name] = FileChange(OMITTED, content=str(cause))
                self._is_faithful = False

    def complete(self) -> bool:
        """Add all else that `restore` needs, what a setup made too. False if it cannot."""
        kept, missing = dict(self.changes), set(self._given)
        with suppress(_NotKept, OSError, RecursionError):
            for path in _walk(self._folder):
                missing.discard(name := path.relative_to(self._folder).as_posix())
                if name not in kept:
                    self._store(name, self._given.get(name))
                if not self._is_faithful or len(self.changes) > MOST_CHANGES:
                    break
            else:
                self.changes |= {name: FileChange(DELETED) for name in sorted(missing)}
                if self._is_faithful:
                    return True
        self.changes = kept
        return False

    def _store(self, name: str, given: bytes | None) -> None:
        path = self._folder / name
        status = path.lstat()
        mode = status.st_mode & 0o777
        if self._storable(name) != name:
            raise _NotKept("has a key in its name")
        if stat.S_ISDIR(status.st_mode):
            self.changes[name] = FileChange(FOLDER, mode)
        elif stat.S_ISLNK(status.st_mode):
            self.changes[name] = FileChange(LINK, content=self._link_target(path))
        elif not stat.S_ISREG(status.st_mode):
            raise _NotKept("is a pipe or a socket")
        elif given is not None and status.st_size == len(given) and path.read_bytes() == given:
            if mode != given_mode(given):
                self.changes[name] = FileChange(FILE, mode)
        elif status.st_size > self._room:
            raise _NotKept(f"is past the {MOST_BYTES >> 20} MB that are kept of a trial")
        else:
            self.changes[name] = self._file(path.read_bytes(), name, mode)
            self._room -= status.st_size

    def _file(self, data: bytes, name: str, mode: int) -> FileChange:
        """A key is hidden in plain text. A file that holds one in any other form is not kept."""
        with suppress(UnicodeDecodeError):
            if not is_document(name) and "\0" not in (text := data.decode("utf-8")):
                return FileChange(FILE, mode, self._storable(text), is_text=True)
        if any(self._storable(text) != text for text in texts_within(data, name)):
            raise _NotKept("holds a key from the environment")
        return FileChange(FILE, mode, base64.b64encode(data).decode("ascii"))

    def _link_target(self, path: Path) -> str:
        target = os.readlink(path)
        if Path(target).is_relative_to(self._folder):
            target = os.path.relpath(target, path.parent)
        reached = Path(os.path.normpath(path.parent / target))
        if not (os.path.isabs(target) or reached.is_relative_to(self._folder)):
            raise _NotKept("is a link out of the workspace")
        return self._storable(target)

    def _storable(self, text: str) -> str:
        stored = hide(text)
        if stored != text or self._folder.parent.name in text:
            self._is_faithful = False
        return stored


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
                files[name] = given[name] if is_as_given else change.data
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


def _inside(folder: Path, name: str) -> Path:
    path = folder / name
    if ".." in (*PurePosixPath(name).parts, *path.parts) or folder not in path.parents:
        raise ValueError(f"{name} is outside it")
    return path
