"""Writing files whole, and naming them for people."""

from __future__ import annotations

import json
import os
from decimal import Decimal
from fractions import Fraction
from pathlib import Path


def utf8(text: str) -> bytes:
    """Encode text that may hold half a surrogate pair, as a model's JSON escapes can."""
    return text.encode("utf-8", "backslashreplace")


def to_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False, default=_plain) + "\n"


def _plain(value: object) -> float:
    if isinstance(value, (Decimal, Fraction)):
        return float(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step. A file that already holds `content` is left alone."""
    data = utf8(content) if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    draft = _draft(path, data)
    try:
        os.replace(draft, path)
    except OSError:
        draft.unlink()
        raise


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
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    return True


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
    full = Path(os.path.abspath(path))
    return str(full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full)
