"""aissert.json, the list of a repository's suites."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import AissertError
from ...core.files import shown
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json

FILE = "aissert.json"
_LONGEST_FOLDER = 60


@dataclass(frozen=True)
class Entry:
    """`place` is where the file has it. `paths` touch it too; `against` is a committed run."""

    name: str
    place: str
    words: tuple[str, ...]
    paths: tuple[str, ...]
    against: str
    allow_canary_off: bool

    @property
    def folder(self) -> str:
        """For its reports."""
        return _slug(self.name)[:_LONGEST_FOLDER] or "suite"


def find_config() -> Path:
    """The nearest one, from the current folder up to the top of its repository."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / FILE).is_file():
            return folder / FILE
        if (folder / ".git").exists():
            break
    raise AissertError(
        f"{FILE}: is not in this folder or above it. Write one that lists your suites, as in "
        '{"suites": [{"run": "verify my-skill"}, {"run": "check runs/main"}]}.'
    )


def load_config(path: Path) -> tuple[Entry, ...]:
    diagnostics = Diagnostics()
    fields = Fields(read_json(path), shown(path), diagnostics)
    allowed = fields.flag("allow_canary_off")
    fields.object("skills")  # read with each skill's cases
    entries: dict[str, Entry] = {}
    for suite in fields.objects("suites", True):
        entry = _entry(suite, allowed)
        if entry.name and entries.setdefault(entry.folder.casefold(), entry) is not entry:
            suite.fail(
                "", f'is named "{entry.name}", too like another. Give it a "name" of its own.'
            )
    fields.warn_of_unknown_keys()
    diagnostics.raise_all()
    return tuple(entries.values())


def _entry(fields: Fields, allowed: bool) -> Entry:
    words = _words(fields)
    entry = Entry(
        name=fields.text("name").strip() or _slug(" ".join(words).partition(" -")[0]),
        place=fields.place(""),
        words=words,
        paths=tuple(path.replace("\\", "/") for path in fields.texts("paths")),
        against=fields.text("against").replace("\\", "/"),
        allow_canary_off=fields.flag("allow_canary_off", allowed),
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
    return "-".join(re.findall(r"\w+", text))
