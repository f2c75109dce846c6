"""Writing files whole, and naming them for people."""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

_DRAFTS = f".{'[0-9a-f]' * 12}.tmp"
_REPLACE_TRIES = 20 if sys.platform == "win32" else 1


def utf8(text: str) -> bytes:
    """Encode text that may hold half a surrogate pair, as a model's JSON escapes can."""
    return text.encode("utf-8", "backslashreplace")


def _plain(value: object) -> float:
    if isinstance(value, (Decimal, Fraction)):
        return float(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


_in_one_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode


def to_json(value: object, levels: int = 100) -> str:
    """Indented for `levels` levels. What lies deeper stays on one line, which is far quicker."""
    return _indented(value, levels, "\n") + "\n"


def _indented(value: object, levels: int, margin: str) -> str:
    if not (levels and isinstance(value, (dict, list, tuple)) and value):
        return _in_one_line(value)
    inner = margin + "  "
    if isinstance(value, dict):
        rows = [
            f"{_in_one_line(str(k))}: {_indented(v, levels - 1, inner)}" for k, v in value.items()
        ]
        return f"{{{inner}{f',{inner}'.join(rows)}{margin}}}"
    rows = [_indented(element, levels - 1, inner) for element in value]
    return f"[{inner}{f',{inner}'.join(rows)}{margin}]"


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step. A file that already holds `content` is left alone."""
    data = utf8(content) if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    draft = _draft(path, data)
    try:
        _replace(draft, path)
    except OSError as error:
        draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_new(path: Path, text: str) -> bool:
    """Create `path` in one step. Of several writers the first wins; the rest get False."""
    draft = _draft(path, utf8(text))
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:  # a file system without hard links
        if path.exists():
            return False
        _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    return True


def remove_drafts(folder: Path) -> None:
    """Clear away the halves of files that a killed writer left. Nobody may be writing here."""
    for draft in folder.glob(_DRAFTS):
        draft.unlink()


def sync_folder(folder: Path) -> None:
    """Make the folder's own files, and their names, outlast a power cut, where the system can."""
    for path in (*filter(Path.is_file, folder.iterdir()), folder):
        with suppress(OSError):  # Windows syncs no folder, and no file that is open for reading
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either file open."""
    for _ in range(_REPLACE_TRIES - 1):
        with suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(0.1)
    return os.replace(draft, path)


def _draft(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(data)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error
    return draft


def relative(path: Path, start: Path) -> str:
    """`path` from `start`, with forward slashes; absolute only across Windows drives."""
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:
        return path.resolve().as_posix()


def outermost(*folders: Path) -> tuple[Path, ...]:
    """The folders that are in no other. A sandbox cannot hide one inside another."""
    full = {folder.resolve() for folder in folders}
    return tuple(sorted(folder for folder in full if full.isdisjoint(folder.parents)))


def shown(path: Path) -> str:
    """`path` as a message gives it: relative when it is under the current folder."""
    full, here = os.path.abspath(path), os.path.join(os.getcwd(), "")
    is_below = os.path.normcase(os.path.join(full, "")).startswith(os.path.normcase(here))
    return full[len(here) :] or "." if is_below else full
