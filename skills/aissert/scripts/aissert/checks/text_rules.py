"""Checks on a text: the whole output, or each value that `path` matches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from typing import Any

from ..core.errors import AissertError
from ..core.secrets import HIDDEN, hide
from ..formats.fields import Fields
from .paths import read_path, select
from .patterns import as_meant, pattern_fault, search
from .subject import CheckResult, Subject
from .values import bounds, show

_UNITS: dict[str, Callable[[str], Sized]] = {
    "characters": str,
    "words": str.split,
    "lines": str.splitlines,
}


def _targets(subject: Subject, path: str) -> list[tuple[str, Any]]:
    if not path:
        return [(subject.name, subject.text)]
    return [(found.name, found.value) for found in select(subject.json, path)]


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise AissertError(f"{name} is {show(value)}, not a string")
    return value


def read_pattern(fields: Fields, key: str, flags: str = "", required: bool = True) -> str:
    pattern = fields.text(key, required)
    if fault := pattern_fault(f"(?{flags}){pattern}" if flags else pattern):
        fields.fail(key, f"is not a regular expression ({fault}). Use Python's syntax.")
    return pattern


@dataclass(frozen=True)
class Contains:
    value: str
    ignore_case: bool = False
    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> Contains:
        return cls(fields.text("value", True), fields.flag("ignore_case"), read_path(fields))

    def claim(self) -> tuple[str, str]:
        return self.path, f"contain {show(self.value)}{', in any case' if self.ignore_case else ''}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        fold = str.casefold if self.ignore_case else str
        for name, value in _targets(subject, self.path):
            held = fold(self.value) in fold(_text(name, value))
            yield CheckResult(held, f"{name} {'contains' if held else 'lacks'} {show(self.value)}")


@dataclass(frozen=True)
class Regex:
    pattern: str
    flags: str = ""
    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> Regex:
        flags = "".join(sorted(set(fields.text("flags"))))
        if not set(flags) <= set("imsx"):
            fields.fail("flags", f'is "{flags}". Use only the letters i, m, s and x.')
            flags = ""
        return cls(read_pattern(fields, "pattern", flags), flags, read_path(fields))

    @property
    def flagged(self) -> str:
        return f"(?{self.flags}){self.pattern}" if self.flags else self.pattern

    def claim(self) -> tuple[str, str]:
        return self.path, f"match /{as_meant(self.pattern)}/{self.flags}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        lack = f"has no match for /{as_meant(self.pattern)}/"
        for name, value in _targets(subject, self.path):
            match = search(self.flagged, _text(name, value))
            # A match may be a piece of a key, which nothing could know for one later.
            is_of_a_key = match is not None and match not in hide(value)
            seen = lack if match is None else f"has {show(HIDDEN if is_of_a_key else match)}"
            yield CheckResult(match is not None, f"{name} {seen}")


@dataclass(frozen=True)
class Length:
    """Checks a length: the entries of a list or an object, or the `unit`s of a trimmed text."""

    min: int | None = None
    max: int | None = None
    unit: str = "characters"
    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> Length:
        least, most = fields.integer("min", 0), fields.integer("max", 0)
        if not (fields.has("min") or fields.has("max")):
            fields.fail("", 'has no bound. Add "min", "max" or both.')
        elif least is not None and most is not None and least > most:
            fields.fail("min", 'is above "max". Swap them.')
        return cls(least, most, fields.choice("unit", list(_UNITS)) or cls.unit, read_path(fields))

    def claim(self) -> tuple[str, str]:
        unit = "" if self.path and self.unit == "characters" else f" {self.unit}"
        return self.path, f"have a length of {bounds(self.min, self.max)}{unit}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        for name, value in _targets(subject, self.path):
            if isinstance(value, (list, dict)):
                size, unit = len(value), "entries"
            else:
                size, unit = len(_UNITS[self.unit](_text(name, value).strip())), self.unit
            fits = (self.min or 0) <= size and (self.max is None or size <= self.max)
            yield CheckResult(fits, f"{name} has {size} {unit}")
