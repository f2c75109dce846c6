"""One change to a text: to its JSON at a path, or to its characters."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial
from itertools import product
from typing import Any

from ....checks.paths import Found, read_path, select
from ....checks.subject import Subject
from ....checks.values import identity, is_number, show
from ....core.errors import AissertError
from ....formats.fields import Fields

_ON_JSON = ("set", "add", "append", "delete", "swap")
_LAYOUTS: list[dict[str, Any]] = [
    *({"indent": indent} for indent in (2, None, 4, 1, "\t")),
    {"separators": (",", ":")},
]


@dataclass(frozen=True)
class Edit:
    """One change. `at` is a JSON path or, for "replace", the text to find; `file` says in which."""

    action: str
    at: str
    value: Any = None
    file: str = ""

    @property
    def is_on_json(self) -> bool:
        return self.action in _ON_JSON

    @property
    def description(self) -> str:
        value = show(self.value)
        return {
            "set": f"{self.at} set to {value}",
            "add": f"{value} added to {self.at}",
            "append": f"{value} appended to {self.at}",
            "delete": f"{self.at} deleted",
            "swap": f"{self.at} swapped with {self.value}",
            "replace": f"{show(self.at)} replaced by {value}",
        }[self.action]


def parse_edit(fields: Fields) -> Edit:
    file = fields.text("file")
    actions = [key for key in (*_ON_JSON, "replace") if fields.has(key) or key in fields.data]
    if len(actions) != 1:
        fields.fail("", f"needs just one of {', '.join(_ON_JSON)} and replace. Give one.")
        return Edit("set", "$")
    action = actions[0]
    at = fields.text("find", True) if action == "replace" else read_path(fields, required=True)
    if action == "add":
        fields.get(action, (int, Decimal), "a number", True)
    elif action == "replace":
        fields.get(action, str, "a string", True)
    elif action == "swap":
        read_path(fields, action, True)
    elif action == "delete" and fields.data[action] is not True:
        fields.fail(action, "can only be true. Write that.")
    fields.warn_of_unknown_keys()
    return Edit(action, at, fields.data[action], file)


def apply_edit(edit: Edit, text: str, name: str) -> str:
    """The edited text. An edit that finds nothing, or changes nothing, is an error."""
    if not edit.is_on_json:
        edited = text.replace(edit.at, edit.value, 1)
        same = edited == text
    else:
        holder = [Subject(text, name=name).json]
        before = identity(holder)
        try:
            _change(edit, holder)
        except AissertError as error:
            raise AissertError(f"The edit cannot be made in {name}: {error}. Mend it.") from None
        same = identity(holder) == before
        edited = _writer(text)(holder[0]) if holder else ""
    if same:
        raise AissertError(f"The edit ({edit.description}) changes nothing in {name}. Mend it.")
    return edited


def rewritten(text: str) -> str:
    """The JSON as an edit would write it, with nothing changed."""
    return _writer(text)(Subject(text).json)


def _change(edit: Edit, holder: list[Any]) -> None:
    def slot(found: Found) -> tuple[Any, str | int]:
        *route, last = (0, *found.place)
        parent: Any = holder
        for key in route:
            parent = parent[key]
        return parent, last

    for found in reversed(select(holder[0], edit.at)):  # so that a deletion moves no later match
        parent, key = slot(found)
        if edit.action == "delete":
            del parent[key]
        elif edit.action == "swap":
            other = select(holder[0], edit.value)[0]
            if all(ours == theirs for ours, theirs in zip(found.place, other.place)):
                raise AissertError(f"{found.name} and {other.name} overlap")
            other_parent, other_key = slot(other)
            parent[key], other_parent[other_key] = other.value, found.value
        else:
            parent[key] = _new_value(edit, found)


def _new_value(edit: Edit, found: Found) -> Any:
    if edit.action == "set":
        return edit.value
    if edit.action == "add" and is_number(found.value):
        return found.value + edit.value
    if edit.action == "append" and isinstance(found.value, list):
        return [*found.value, edit.value]
    wanted = "a number" if edit.action == "add" else "a list"
    raise AissertError(f"{found.name} is {show(found.value)}, not {wanted}")


@lru_cache(maxsize=8)
def _writer(text: str) -> Callable[[Any], str]:
    """Writes a value laid out as `text` is, so that an edit changes as little else as it can."""
    inner, value = text.strip(), Subject(text).json
    if inner[0] in "`~":
        inner = inner.partition("\n")[2].rpartition("\n")[0].strip()
    before, _, after = text.rpartition(inner)
    styles: list[Callable[[Any], str]] = [
        partial(json.dumps, default=float, ensure_ascii=only_ascii, **layout)
        for layout, only_ascii in product(_LAYOUTS, (False, True))
    ]
    style = next((style for style in styles if style(value) == inner), styles[0])
    return lambda edited: before + style(edited) + after
