"""aissert.json, the list of a repository's suites."""

from __future__ import annotations

import os
import re
import shlex
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.digest import digest
from ...core.files import shown
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from ...suites.cases.settings import FILE as FILE

_LONGEST_FOLDER = 60


@dataclass(frozen=True)
class Entry:
    """`place` is where the file has it. `paths` touch it too; `against` is a committed run.

    One that a glob gave has its `match`. `folder`, for its reports, is set with its final name.
    """

    name: str
    place: str
    words: tuple[str, ...]
    paths: tuple[str, ...]
    against: str
    allow_canary_off: bool
    recorded: bool
    match: str = ""
    folder: str = ""


@dataclass(frozen=True)
class Config:
    """`recordings` is the folder in which live suites keep a run each, to be committed."""

    file: Path
    entries: tuple[Entry, ...]
    recordings: Path | None

    @property
    def folder(self) -> Path:
        return self.file.parent


def load_config(path: Path) -> Config:
    diagnostics = Diagnostics()
    fields = Fields(read_json(path), shown(path), diagnostics)
    allowed = fields.flag("allow_canary_off")
    fields.object("skills")  # read with each skill's cases
    named = fields.text("recordings").strip().replace("\\", "/")
    recordings = Path(os.path.normpath(path.parent / named)) if named else None
    if recordings and ("\0" in named or recordings.is_file() or path.is_relative_to(recordings)):
        fields.fail("recordings", 'must be a folder of their own, such as "eval-recordings".')
    entries = tuple(_entry(suite, allowed) for suite in fields.objects("suites", True))
    fields.warn_of_unknown_keys()
    diagnostics.raise_all()
    return Config(path, entries, recordings)


def name_for(words: Sequence[str]) -> str:
    return _slug(" ".join(words).partition(" -")[0])


def folder_for(name: str, is_match: bool) -> str:
    """Nobody chose a match's name, so a long one is told apart by a hash."""
    slug = _slug(name) or "suite"
    if is_match and len(slug) > _LONGEST_FOLDER:
        return f"{slug[: _LONGEST_FOLDER - 7]}-{digest(slug)[:6]}"
    return slug[:_LONGEST_FOLDER]


def _entry(fields: Fields, allowed: bool) -> Entry:
    entry = Entry(
        name=fields.text("name").strip(),
        place=fields.place(""),
        words=_words(fields),
        paths=tuple(path.replace("\\", "/") for path in fields.texts("paths")),
        against=fields.text("against").replace("\\", "/"),
        allow_canary_off=fields.flag("allow_canary_off", allowed),
        recorded=fields.flag("recorded", True),
    )
    fields.warn_of_unknown_keys()
    return entry


def _words(fields: Fields) -> tuple[str, ...]:
    given = fields.get("run", (str, list), 'a command, such as "check runs/main"', True)
    if given is None:
        return ()
    try:
        words = tuple(shlex.split(given)) if isinstance(given, str) else fields.texts("run")
    except ValueError as error:
        fields.fail("run", f"{error}. Quote it as for a shell, or write a list of words.")
        return ()
    return words[1:] if words[:1] == ("aissert",) else words


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", unicodedata.normalize("NFC", text)))
