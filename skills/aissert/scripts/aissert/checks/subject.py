"""What a check looks at, and what it answers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, Protocol

from ..core.errors import AissertError, NoAnswer
from ..core.evidence import Evidence
from ..formats.documents import ReaderMissing, is_document, text_of
from ..formats.fields import Fields, describe
from ..formats.jsonfile import parse_json
from ..formats.text import read_text

_FENCE = re.compile(r"\s*(`{3,}|~{3,})[\w ]*\n(.*)\n[ \t]*\1\s*", re.DOTALL)


@dataclass(frozen=True)
class CheckResult:
    """Whether a check passed, and what it saw."""

    passed: bool
    detail: str = ""


@dataclass(frozen=True)
class Subject:
    """A text, and the files that a check may name: those in `files`, and then those in `folder`.

    `timeout` bounds a check that runs code.
    """

    text: str
    folder: Path | None = None
    files: Mapping[str, str] = field(default_factory=dict)
    name: str = "the output"
    timeout: float = 60
    evidence: Evidence | None = None

    @cached_property
    def json(self) -> Any:
        fenced = _FENCE.fullmatch(self.text)
        return parse_json(fenced[2] if fenced else self.text, self.name)

    @property
    def content(self) -> Any:
        """The JSON value if the text is one, and otherwise the text."""
        try:
            return self.json
        except AissertError:
            return self.text

    def locate(self, name: str) -> Path:
        if self.folder is None or not (self.folder / name).is_file():
            raise AissertError(f"{name}: no such file")
        return self.folder / name

    def open(self, name: str) -> Subject:
        """The named file as a subject; with no name, this one."""
        if not name:
            return self
        text = self.files[name] if name in self.files else self._read(name)
        return replace(self, text=text, name=name)

    def _read(self, name: str) -> str:
        path = self.locate(name)
        try:
            return text_of(path.read_bytes(), name) if is_document(name) else read_text(path)
        except ReaderMissing as error:
            raise NoAnswer(*error.problems) from None


class Rule(Protocol):
    """A type of check: a frozen dataclass whose fields are named as its JSON keys are."""

    @classmethod
    def parse(cls, fields: Fields) -> Rule: ...

    def claim(self) -> tuple[str, str]:
        """The rule in words, as a subject and a duty: ("$.id", "be unique")."""

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        """An outcome for each thing looked at. Raises AissertError if it cannot look."""


def inner_path(fields: Fields, key: str, name: str) -> str:
    """`name`, given under `key`, which must not lead out of the folder that it is relative to."""
    path = PureWindowsPath(name)  # knows both kinds of separator, and drives
    if path.anchor or ".." in path.parts or "\0" in name:
        fields.fail(key, f"{describe(name)} leads out of the folder. Give a path inside it.")
    return path.as_posix() if name else ""


def read_file_name(fields: Fields, key: str, required: bool = False) -> str:
    return inner_path(fields, key, fields.text(key, required))


def read_file_names(fields: Fields, key: str, required: bool = False) -> tuple[str, ...]:
    if required and fields.data.get(key) in (None, []):
        fields.fail(key, "is missing. List at least one file.")
    return tuple(inner_path(fields, key, name) for name in fields.texts(key))
