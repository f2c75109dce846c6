"""Paths into JSON, such as `$.tasks[*].id`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Union

from ..core.errors import AissertError
from ..formats.fields import Fields, describe
from ..formats.jsonfile import parse_json
from .values import identity

Place = tuple[Union[str, int], ...]

_NAME = r"[\w$@-]+"
_STRING = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_STEP = re.compile(
    rf"(?:\.(?P<name>{_NAME})|\[(?P<key>{_STRING}|-?[0-9]{{1,9}})\]|\.\*|\[\*\]"
    rf"|\[\?\(@\.(?P<field>{_NAME}) *== *(?P<wanted>{_STRING}|[\w.+-]+) *\)\])(?P<optional>\?)?"
)


@dataclass(frozen=True)
class Found:
    place: Place
    value: Any

    @property
    def name(self) -> str:
        return spell(self.place)

    def children(self) -> list[Found]:
        if not isinstance(self.value, (dict, list)):
            return []
        pairs = self.value.items() if isinstance(self.value, dict) else enumerate(self.value)
        return [Found((*self.place, key), member) for key, member in pairs]

    def descendants(self) -> Iterator[Found]:
        for child in self.children():
            yield child
            yield from child.descendants()


@dataclass(frozen=True)
class PathStep:
    """One step of a path.

    Without a `key`, it matches every child, or those whose `field` equals `wanted`.
    """

    key: str | int | None
    optional: bool
    field: str | None
    wanted: Any


def spell(place: Place) -> str:
    return "$" + "".join(
        f".{key}"
        if isinstance(key, str) and re.fullmatch(_NAME, key)
        else f"[{json.dumps(key, ensure_ascii=False)}]"
        for key in place
    )


@lru_cache(maxsize=1024)
def steps_of(path: str) -> tuple[PathStep, ...]:
    steps, at = [], 1
    while match := _STEP.match(path, at):
        key = _literal(match["key"], path) if match["key"] else match["name"]
        wanted = _literal(match["wanted"], path) if match["field"] else None
        steps.append(PathStep(key, bool(match["optional"]), match["field"], wanted))
        at = match.end()
    if not path.startswith("$") or at < len(path):
        raise AissertError(
            f"{describe(path)} is not a path. Start with $, and go on with .key, ['a key'], [0], "
            "[*] or [?(@.key == 'value')]."
        )
    return tuple(steps)


def _literal(text: str, path: str) -> Any:
    return text[1:-1] if text[0] == "'" else parse_json(text, describe(path))


def read_path(fields: Fields, key: str = "path", required: bool = False) -> str:
    path = fields.text(key, required)
    try:
        steps_of(path or "$")
    except AissertError as error:
        fields.fail(key, str(error))
    return path


def select(root: Any, path: str) -> list[Found]:
    """What the path matches. Matching nothing is an error, as is a missing key without a `?`."""
    level = [Found((), root)]
    for step in steps_of(path):
        level = [child for parent in level for child in _follow(parent, step, path)]
    if not level:
        raise AissertError(f"{path} matches nothing")
    return level


def _follow(parent: Found, step: PathStep, path: str) -> list[Found]:
    value, key = parent.value, step.key
    if key is None and isinstance(value, (dict, list)):
        return [child for child in parent.children() if _is_wanted(child.value, step)]
    if isinstance(key, str) and isinstance(value, dict) and key in value:
        return [Found((*parent.place, key), value[key])]
    if isinstance(key, int) and isinstance(value, list) and -len(value) <= key < len(value):
        return [Found((*parent.place, key % len(value)), value[key])]
    if step.optional:
        return []
    lack = f"is {describe(value)}, not a list" if key is None else f"has no {describe(key)}"
    raise AissertError(f"{path} matches nothing at {parent.name}, which {lack}")


def _is_wanted(value: Any, step: PathStep) -> bool:
    if step.field is None:
        return True
    has_field = isinstance(value, dict) and step.field in value
    return has_field and identity(value[step.field]) == identity(step.wanted)


def select_series(root: Any, path: str) -> list[Found]:
    """The values that a wildcard matches, or the elements of the one list that the path names."""
    found = select(root, path)
    if any(step.key is None for step in steps_of(path)) or not isinstance(found[0].value, list):
        return found
    return select(root, f"{path}[*]")
