"""The files that a case attaches. None is read from outside its skill or its own folder."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics, Fields
from ...formats.text import is_litter
from ..agent_config import MAX_FILE_BYTES, parse_agent_config
from .draft import Draft, Unmappable

_LEVELS_UP = 3


def roots_of(source: Path) -> list[Path]:
    """Where a file's attachments may be: in the skill that holds it, or beside it."""
    above = list(source.resolve().parents)[:_LEVELS_UP]
    skills = [folder for folder in above if (folder / "SKILL.md").is_file()]
    around_evals = above[1:2] if above[0].name == "evals" else []
    return [*skills[:1], *around_evals, above[0]]


def attach(draft: Draft, given: Any, roots: Sequence[Path], answers: Sequence[Path]) -> None:
    """Add a file or a folder from the first of the `roots` that has it, less the `answers`."""
    entry = given if isinstance(given, dict) else {"path": given}
    try:
        path = _workspace_path(entry.get("path"))
        if isinstance(content := entry.get("content"), str):
            draft.inline_files[path] = content
        elif content is None:
            draft.files |= _read(path, roots, {answer.resolve() for answer in answers})
        else:
            raise Unmappable("has a content that is not text")
    except Unmappable as cause:
        draft.cannot_map(given, str(cause))
    else:
        draft.note_rest({k: v for k, v in entry.items() if k not in ("path", "content")}, given)


def _workspace_path(path: Any) -> str:
    """An attachment's path in the workspace, checked by the rules that will load the item."""
    fields = Fields({"files": [{"path": path, "content": ""}]}, "", Diagnostics())
    allowed = list(parse_agent_config(fields, AgentConfig(), None).files)
    if allowed in ([], ["."]):
        raise Unmappable("is not a path that a workspace may hold")
    return allowed[0]


def _read(path: str, roots: Sequence[Path], answers: set[Path]) -> dict[str, bytes]:
    for root in roots:
        with suppress(OSError, RuntimeError, ValueError):  # a name that is too long; a link's loop
            start = root / path
            files = [
                file
                for file in (start, *sorted(start.rglob("*")))
                if file.is_file() and not is_litter(file.name)
            ]
            if files:
                files = [
                    f for f in files if answers.isdisjoint((f.resolve(), *f.resolve().parents))
                ]
                if not files:
                    raise Unmappable("would show the skill the answers")
                names = (PurePosixPath(path, *file.relative_to(start).parts) for file in files)
                return {str(name): _bytes(file, root) for name, file in zip(names, files)}
    raise Unmappable("is not a file that can be read here")


def _bytes(file: Path, root: Path) -> bytes:
    if not file.resolve().is_relative_to(root.resolve()):
        raise Unmappable("is a link that leads out of the folder")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise Unmappable(f"is over {MAX_FILE_BYTES >> 20} MB")
    return file.read_bytes()
