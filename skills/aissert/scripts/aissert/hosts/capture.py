"""Records the files of a workspace that a case's checks and judges will look at."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..checks.trace_checks import matches
from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.evidence import FileState
from ..core.request import Usage
from ..core.workspace import CaptureSpec
from ..formats.text import decode
from .texts import without_keys

_MOST_TEXT = 1024 * 1024
_OF_THE_HOSTS = (".agents", ".claude", ".codex")


class FileCapture:
    """Made before the agent starts, so that it can tell what changed."""

    def __init__(self, spec: CaptureSpec, folder: Path) -> None:
        self._spec, self._folder = spec, folder
        self._before = {name: self._hash(path) for name, path in self._watched()}

    def states(self, usage: Usage) -> dict[str, FileState]:
        """`usage` is charged to the attempt, if a file fails it."""
        files = {name: FileState(exists=False, changed=True) for name in self._before}
        for name, path in self._watched():
            changed = name not in self._before or self._before[name] != self._hash(path)
            is_large = self._is_own_file(path) and path.stat().st_size > _MOST_TEXT
            if is_large and name in self._spec.texts:
                raise AttemptFailed(
                    f"{name}: is over {_MOST_TEXT >> 20} MB, too large to judge or to check as "
                    'text. Check it with "command_succeeds" instead.',
                    usage=usage,
                )
            text = _text(path) if self._is_own_file(path) and not is_large else None
            files[name] = FileState(True, changed, text)
        return files

    def _watched(self) -> Iterator[tuple[str, Path]]:
        """A host leaves files of its own, so its folders count only for a path that names them."""
        patterns = self._spec.files
        for path in sorted(self._folder.rglob("*")) if patterns else ():
            name = path.relative_to(self._folder).as_posix()
            top = name.partition("/")[0]
            lead = f"{top}/" if top in _OF_THE_HOSTS else ""
            if any(matches(name, p) and p.startswith(lead) for p in patterns):
                yield name, path

    def _is_own_file(self, path: Path) -> bool:
        """A link out of the workspace is never read, or it could fetch the answers."""
        return path.is_file() and path.resolve().is_relative_to(self._folder.resolve())

    def _hash(self, path: Path) -> str:
        files = sorted(path.rglob("*")) if path.is_dir() and not path.is_symlink() else [path]
        own = filter(self._is_own_file, files)
        return repr([(file, hashlib.sha256(file.read_bytes()).hexdigest()) for file in own])


def _text(path: Path) -> str | None:
    with suppress(AissertError):
        return str(without_keys(decode(path.read_bytes(), path.name)))
    return None
