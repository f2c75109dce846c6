"""Checks on each JSON value that `path` matches."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..core.errors import AissertError
from ..formats.fields import Fields
from .paths import Found, read_path, select
from .schema import schema_faults
from .shape import misfits
from .subject import CheckResult, Subject, read_file_name
from .values import bounds, identity, is_number, listed, show

_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d+)?(Z|[+-]\d\d:\d\d)?)?")


def position(value: Any) -> tuple[str, Fraction] | None:
    """A value's kind, "number" or "date", and a number to sort it by. No offset means UTC."""
    if is_number(value):
        return "number", Fraction(value)
    if isinstance(value, str) and (match := _MOMENT.fullmatch(value)):
        with suppress(ValueError, OverflowError):
            offset = (match[4] or "Z").replace("Z", "+00:00")
            moment = datetime.fromisoformat(f"{match[1]}T{match[2] or '00:00'}{offset}")
            seconds = (moment - datetime(1970, 1, 1, tzinfo=timezone.utc)).total_seconds()
            return "date", int(seconds) + Fraction(match[3] or 0)
    return None


def position_among(found: Found, model: Any) -> Fraction:
    """The value's position, if it is of the same kind as `model`."""
    own, other = position(found.value), position(model)
    if own is None or other is None or own[0] != other[0]:
        wanted = f"a {other[0]}" if other else "a number or a date such as 2031-05-17"
        raise AissertError(f"{found.name} is {show(found.value)}, not {wanted}")
    return own[1]


def _matches(subject: Subject, path: str, expected: tuple[Any, ...]) -> list[Found]:
    """The values to compare.

    With no path, that is the whole output: as trimmed text if text is expected, else as JSON.
    """
    if not path and all(isinstance(value, str) for value in expected):
        return [Found((), subject.text.strip())]
    return select(subject.json, path or "$")


def _seen(found: Found) -> str:
    return f"{found.name} is {show(found.value)}"


@dataclass(frozen=True)
class Equals:
    """Checks that values equal `value`, or in order what `to` matches in the output or `source`."""

    value: Any = None
    to: str = ""
    source: str = ""
    tolerance: Decimal | int = 0
    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> Equals:
        to, source = read_path(fields, "to"), read_file_name(fields, "source")
        given = fields.has("value") or "value" in fields.data  # null is a value here
        if given == bool(to) or (source and not to):
            fields.fail("", 'needs either "value", or "to" with an optional "source". Give one.')
        tolerance = fields.get("tolerance", (int, Decimal), "a number") or 0
        if tolerance < 0:
            fields.fail("tolerance", f"is {tolerance}. Write 0 or more.")
        return cls(fields.data.get("value"), to, source, tolerance, read_path(fields))

    def claim(self) -> tuple[str, str]:
        other = " in ".join(filter(None, (self.to, self.source))) or show(self.value)
        return self.path, f"equal {other}" + (
            f", within {self.tolerance}" if self.tolerance else ""
        )

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        matches = _matches(subject, self.path, (self.value,))
        wanted = [self.value]
        if self.to:
            wanted = [other.value for other in select(subject.open(self.source).json, self.to)]
        if len(wanted) not in (1, len(matches)):
            raise AissertError(f"{len(matches)} values are compared with {len(wanted)}")
        for found, other in zip(matches, wanted * len(matches) if len(wanted) == 1 else wanted):
            if is_number(found.value) and is_number(other):
                same = abs(Fraction(found.value) - Fraction(other)) <= Fraction(self.tolerance)
            else:
                same = identity(found.value) == identity(other)
            yield CheckResult(same, _seen(found) + ("" if same else f", not {show(other)}"))


@dataclass(frozen=True)
class OneOf:
    values: tuple[Any, ...]
    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> OneOf:
        values = fields.get("values", list, "a list", True)
        if values == []:
            fields.fail("values", "is empty. Add at least one.")
        return cls(tuple(values or ()), read_path(fields))

    def claim(self) -> tuple[str, str]:
        return self.path, f"be one of {show(list(self.values))}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        allowed = set(map(identity, self.values))
        for found in _matches(subject, self.path, self.values):
            yield CheckResult(identity(found.value) in allowed, _seen(found))


@dataclass(frozen=True)
class InRange:
    min: Any = None
    max: Any = None
    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> InRange:
        ends = [fields.data[key] if fields.has(key) else None for key in ("min", "max")]
        given = [position(end) for end in ends if end is not None]
        usable = [end for end in given if end]
        if len(usable) < len(given) or len({kind for kind, _ in usable}) != 1:
            fields.fail("", 'needs "min", "max" or both. Write numbers, or dates as 2031-05-17.')
        elif usable != sorted(usable):
            fields.fail("min", 'is above "max". Swap them.')
        return cls(ends[0], ends[1], read_path(fields))

    def claim(self) -> tuple[str, str]:
        return self.path, f"be {bounds(self.min, self.max)}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        least, most = position(self.min), position(self.max)
        for found in select(subject.json, self.path or "$"):
            at = position_among(found, self.min if least else self.max)
            inside = (not least or least[1] <= at) and (not most or at <= most[1])
            yield CheckResult(inside, _seen(found))


@dataclass(frozen=True)
class JsonShape:
    """Checks JSON against `schema`, a JSON Schema or its file's name. With none, any JSON fits."""

    schema: Any = None
    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> JsonShape:
        schema = fields.get("schema", (dict, str), "a JSON Schema, or the name of its file")
        if isinstance(schema, str):
            schema = read_file_name(fields, "schema", True)
        elif schema is not None:
            for fault in schema_faults(schema):
                fields.fail("schema", fault)
        return cls(schema, read_path(fields))

    def claim(self) -> tuple[str, str]:
        name = self.schema if isinstance(self.schema, str) else "its schema"
        return self.path, "be JSON" + (f" that fits {name}" if self.schema else "")

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        schema = self.schema or {}
        if isinstance(schema, str):
            schema = subject.open(schema).json
            if faults := listed(schema_faults(schema)):
                raise AissertError(f"{self.schema}: {faults}")
        try:
            root = subject.json
        except AissertError as error:
            if self.path:
                raise
            yield CheckResult(False, str(error))
            return
        for found in select(root, self.path or "$"):
            faults = listed(misfits(found.value, schema, found.name))
            yield CheckResult(not faults, faults or f"{found.name} has that shape")
