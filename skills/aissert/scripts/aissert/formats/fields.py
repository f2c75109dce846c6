"""Takes typed values out of a parsed object, noting every problem instead of the first."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..core.errors import AissertError

_UNQUOTED = (bool, (int, Decimal))
_BARE = re.compile(r"true|false|\d+(\.\d+)?")


@dataclass
class Diagnostics:
    """`is_stored` marks a run's own copy of its input, which later refusals must not shut.

    If it is `strict`, an unknown key is an error.
    """

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_stored: bool = False
    strict: bool = False

    def raise_errors(self) -> None:
        if self.errors:
            raise AissertError(*self.errors)

    def raise_all(self) -> None:
        """Raise warnings too, for a file in which a misspelt key would silently drop a check."""
        if self.errors or self.warnings:
            raise AissertError(*self.errors, *self.warnings)


class Fields:
    """An object at a place in a file. A getter that finds a fault returns an empty value."""

    def __init__(self, value: Any, file: str, diagnostics: Diagnostics, path: str = "") -> None:
        self.file, self.diagnostics, self.path = file, diagnostics, path
        self._asked = {"$schema"}
        self._sound = isinstance(value, dict)
        self.data: dict[str, Any] = value if self._sound else {}
        if not self._sound:
            self.fail("", f"is {describe(value)}. Write an object, in braces.")

    def place(self, key: str) -> str:
        return ": ".join(filter(None, (self.file, self._below(key))))

    def fail(self, key: str, message: str) -> None:
        self.diagnostics.errors.append(f"{self.place(key)}: {message}")

    def warn(self, key: str, message: str) -> None:
        self.diagnostics.warnings.append(f"{self.place(key)}: {message}")

    def has(self, key: str) -> bool:
        self._asked.add(key)
        return self.data.get(key) is not None

    def get(self, key: str, kinds: Any, wanted: str, required: bool = False) -> Any:
        """The value, if it is one of `kinds`; otherwise None."""
        if not self.has(key):
            if required and self._sound:
                self.fail(key, f"is missing. Add {wanted}.")
            return None
        value = self.data[key]
        if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
            is_quoted = isinstance(value, str) and _BARE.fullmatch(value) and kinds in _UNQUOTED
            mend = f"Write {wanted}{', without quotes' if is_quoted else ''}."
            self.fail(key, f"is {describe(value)}. {mend}")
            return None
        return value

    def text(self, key: str, required: bool = False) -> str:
        value: str | None = self.get(key, str, "a string", required)
        if required and value is not None and not value.strip():
            self.fail(key, "is blank. Fill it in.")
        return value or ""

    def flag(self, key: str, default: bool = False, required: bool = False) -> bool:
        value: bool | None = self.get(key, bool, "true or false", required)
        return default if value is None else value

    def choice(self, key: str, options: Sequence[str], required: bool = False) -> str:
        wanted = " or ".join(f'"{option}"' for option in options)
        value: str | None = self.get(key, str, wanted, required)
        if value is not None and value not in options:
            self.fail(key, f"is {describe(value)}. Write {wanted}.")
            return ""
        return value or ""

    def integer(self, key: str, least: int, required: bool = False) -> int | None:
        wanted = f"a whole number, {least} or more"
        value = self.get(key, (int, Decimal), wanted, required)
        if value is not None and (value < least or value != int(value)):
            self.fail(key, f"is {value}. Write {wanted}.")
            return None
        return None if value is None else int(value)

    def ratio(self, key: str, required: bool = False) -> Fraction | None:
        wanted = "a number from 0 to 1"
        value = self.get(key, (int, Decimal), wanted, required)
        if value is not None and not 0 <= value <= 1:
            self.fail(key, f"is {value}. Write {wanted}.")
            return None
        return None if value is None else Fraction(value)

    def amount(self, key: str, required: bool = False) -> Fraction | None:
        wanted = "a number, 0 or more"
        value = self.get(key, (int, Decimal), wanted, required)
        if value is not None and value < 0:
            self.fail(key, f"is {value}. Write {wanted}.")
            return None
        return None if value is None else Fraction(value)

    def texts(self, key: str) -> tuple[str, ...]:
        values = self.get(key, list, "a list of strings") or []
        if not all(isinstance(value, str) and value.strip() for value in values):
            self.fail(key, "holds a blank or something other than a string. Write only strings.")
            return ()
        if any("\0" in value for value in values):  # no program can be given one
            self.fail(key, "holds a NUL character. Remove it.")
            return ()
        return tuple(values)

    def object(self, key: str, required: bool = False) -> Fields:
        value = self.get(key, dict, "an object", required)
        inner = Fields(value or {}, self.file, self.diagnostics, self._below(key))
        # The object's own fault is reported; its keys are not missing as well.
        inner._sound = value is not None or not (required or self.has(key) or not self._sound)
        return inner

    def objects(self, key: str, required: bool = False) -> list[Fields]:
        values = self.get(key, list, "a list", required)
        if required and values == []:
            self.fail(key, "is empty. Add at least one.")
        return [
            Fields(value, self.file, self.diagnostics, f"{self._below(key)}[{index}]")
            for index, value in enumerate(values or [])
        ]

    def warn_of_unknown_keys(self) -> None:
        """Warn of each key that no getter asked for. Call it after the last getter."""
        for key in self.data:
            if key not in self._asked:
                close = difflib.get_close_matches(key, sorted(self._asked), 1)
                mend = f'Did you mean "{close[0]}"?' if close else "Remove it, or check its name."
                if self.diagnostics.strict:
                    self.fail(key, f"is not a known key. {mend}")
                else:
                    self.warn(key, f"is not a known key, and has no effect. {mend}")

    def _below(self, key: str) -> str:
        return ".".join(filter(None, (self.path, key)))


def describe(value: Any) -> str:
    """A JSON value as a message names it."""
    if isinstance(value, (dict, list)):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return f'"{value}"' if len(value) <= 40 else f'"{value[:37]}..."'
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value)
