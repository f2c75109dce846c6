"""Records every file that the agent made, changed or deleted, and all that a case's checks name."""

from __future__ import annotations

import hashlib
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..checks.globs import matches, spellings
from ..core.errors import AissertError
from ..core.evidence import NO_FILE, FileState
from ..core.workspace import CaptureSpec
from ..formats.documents import text_of

MOST_FILES = 2000  # that are listed by name, beside those that the case names
MOST_FILE_BYTES = 32 * 1024 * 1024
MOST_TEXT = 1024 * 1024  # characters, of one file
MOST_TEXT_IN_ALL = 8 * MOST_TEXT
_OF_THE_HOSTS = (".agents", ".claude", ".codex")
_OF_TOOLS = (".git", "__pycache__", "node_modules", ".pytest_cache", ".mypy_cache", ".ruff_cache")
_BY_COMMAND = 'Check it with "command_succeeds" instead.'


@dataclass(frozen=True)
class _Entry:
    """`aside` names the folder of a host or a tool that it is in, which is not the agent's."""

    name: str
    path: Path
    is_folder: bool
    aside: str

    def is_named_by(self, globs: Iterable[str]) -> bool:
        """A glob reaches into a folder that is set aside only if it names that folder."""
        return any(
            matches(self.name, glob) and (not self.aside or self.aside in glob.split("/"))
            for glob in globs
        )

    @property
    def is_work(self) -> bool:
        return not (self.aside or self.is_folder)


class FileCapture:
    """Made before the agent starts, so that it can tell what changed."""

    def __init__(self, spec: CaptureSpec, folder: Path) -> None:
        self._spec, self._folder = spec, folder
        self._for_text = {glob for text in spec.texts for glob in (text, *spellings(text))}
        self._before = {entry.name: self._fingerprint(entry) for entry in self._entries()}

    def states(self) -> dict[str, FileState]:
        """By name. The files whose text is needed get their share of the caps first."""
        entries = {entry.name: entry for entry in self._entries()}
        states = {name: FileState(False, True) for name in self._before if name not in entries}
        room, places, unlisted = MOST_TEXT_IN_ALL, MOST_FILES, Counter[str]()
        for entry in sorted(entries.values(), key=self._rank):
            before = self._before.get(entry.name)
            changed = before is None or before != self._fingerprint(entry)
            if not self._is_watched(entry):
                if not changed:
                    continue
                if (places := places - 1) < 0:
                    top, slash, _ = entry.name.partition("/")
                    unlisted[f"{top}/" if slash else "./"] += 1
                    continue
            text, problem = None, ""
            if self._needs_text(entry) or (changed and entry.is_work):
                text, problem = self._read(entry, room)
                room -= len(text or "")
            states[entry.name] = FileState(True, changed, text, problem)
        for folder, count in unlisted.items():
            states[folder] = FileState(True, True, None, _too_many(count))
        return dict(sorted(states.items()))

    def _entries(self) -> Iterator[_Entry]:
        for entry in _walk(self._folder, self._folder, into_aside=bool(self._spec.files)):
            if entry.is_work or self._is_watched(entry):
                yield entry

    def _is_watched(self, entry: _Entry) -> bool:
        """An oracle on `*.pyc` must see into `__pycache__`. What a host leaves is no fault."""
        if entry.is_named_by(self._spec.files):
            return True
        on_paths = (glob for glob in self._spec.files if glob not in self._for_text)
        return entry.aside not in _OF_THE_HOSTS and any(matches(entry.name, g) for g in on_paths)

    def _needs_text(self, entry: _Entry) -> bool:
        is_named = entry.name in self._spec.texts
        return is_named or (not entry.is_folder and entry.is_named_by(self._for_text))

    def _rank(self, entry: _Entry) -> tuple[bool, bool]:
        return entry.name not in self._spec.texts, not self._needs_text(entry)

    def _read(self, entry: _Entry, room: int) -> tuple[str | None, str]:
        """The file's text, or else why there is none."""
        if entry.is_folder:
            return None, f'is a folder. Name the files in it, as "{entry.name}/*".'
        if not self._is_own_file(entry.path):
            return None, NO_FILE
        try:
            if entry.path.stat().st_size > MOST_FILE_BYTES:
                return None, f"is too large: over {MOST_FILE_BYTES >> 20} MB. {_BY_COMMAND}"
            text = text_of(entry.path.read_bytes(), entry.name)
        except OSError as error:
            return None, f"cannot be read ({error.strerror}). {_BY_COMMAND}"
        except AissertError as error:
            return None, str(error).removeprefix(f"{entry.name}: ")
        if len(text) > MOST_TEXT:
            return None, f"is over {MOST_TEXT >> 20} MB of text, which is too large. {_BY_COMMAND}"
        if len(text) > room:
            cause = f"the trial's files hold over {MOST_TEXT_IN_ALL >> 20} MB of text in all"
            return None, f"was not read, since {cause}. Name fewer files, or this one by its path."
        return text, ""

    def _is_own_file(self, path: Path) -> bool:
        """A link out of the workspace is never read, or it could fetch the answers."""
        return os.path.isfile(path) and path.resolve().is_relative_to(self._folder.resolve())

    def _fingerprint(self, entry: _Entry) -> list[tuple[str, str]]:
        held = _walk(self._folder, entry.path, into_aside=True) if entry.is_folder else [entry]
        return [(file.name, self._hash(file.path)) for file in held if not file.is_folder]

    def _hash(self, path: Path) -> str:
        content = hashlib.sha256()
        with suppress(OSError):
            if not self._is_own_file(path):
                return os.readlink(path)
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    content.update(block)
            return content.hexdigest()
        return ""


def _walk(root: Path, start: Path, into_aside: bool) -> Iterator[_Entry]:
    """The shallowest first, so that a build's thousands of files cannot crowd out a report."""
    queue = deque([(start, "")])
    while queue:
        folder, above = queue.popleft()
        for name in _names_in(folder):
            path = folder / name
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            is_aside = name in _OF_TOOLS or (folder == root and name in _OF_THE_HOSTS)
            is_aside = is_aside or (is_folder and os.path.isfile(path / "pyvenv.cfg"))
            aside = above or (name if is_aside else "")
            yield _Entry(path.relative_to(root).as_posix(), path, is_folder, aside)
            if is_folder and (into_aside or not aside):
                queue.append((path, aside))


def _names_in(folder: Path) -> list[str]:
    """The agent may have removed its workspace, or locked a folder of it."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _too_many(count: int) -> str:
    return (
        f"holds {count:,} more changed files, past the {MOST_FILES:,} that are recorded. "
        "Name those that matter by a path or a glob."
    )
