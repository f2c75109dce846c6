"""What only promptfoo's cases have: variables, defaults, and assertions in a table's cells."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...formats.records import ANSWERS, Record
from .assertions import add_assertion
from .draft import Draft, as_text

_COLUMN = re.compile(r"(?i)__expected\d*")
_TYPED = re.compile(
    r"((?:(?:not-)?trajectory:)?[a-z][a-z-]*)(?:\(([\d.]+)\))?:(?!//)\s*(.*)", re.DOTALL
)
_BARE_TYPE = re.compile(r"(?:not-)?(?:is|contains)-[a-z-]+")
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def is_promptfoo(record: Record) -> bool:
    return record.has("vars") or any(map(_COLUMN.fullmatch, record.data))


def fill(draft: Draft, record: Record, defaults: Mapping[str, Any]) -> None:
    """Give the draft its input and assertions. `defaults` is the file's `defaultTest`."""
    shared = Record(defaults)
    variables = {**_object(shared, "vars"), **_object(record, "vars")}
    if not record.has("vars"):
        variables |= {key: record.take(key) for key in list(record.rest) if key[:2] != "__"}
    _add_input(draft, variables)
    for given in (*shared.take_list("assert"), *record.take_list("assert")):
        add_assertion(draft, _rendered(given, variables), original=given)
    for column in list(filter(_COLUMN.fullmatch, record.rest)):
        cell = as_text(record.rest.pop(column))
        add_assertion(draft, _rendered(_parsed(cell), variables), original=cell)
    draft.extras |= {f"defaultTest.{key}": value for key, value in shared.rest.items()}


def _object(record: Record, name: str) -> dict[str, Any]:
    return record.take(name) or {} if isinstance(record.data.get(name), dict) else {}


def _add_input(draft: Draft, variables: Mapping[str, Any]) -> None:
    """Make the variables the input. The skill takes the place of the prompt's template."""
    given = Record(variables)
    if draft.snapshot:  # from the column that the user named
        draft.extras |= given.rest
        return
    if len(given.rest) > 1 and not draft.answer:
        draft.answer = as_text(given.take(*ANSWERS) or "")
    texts = {name: as_text(value).strip() for name, value in given.rest.items()}
    lines = (f"{name}: {text}" if len(texts) > 1 else text for name, text in texts.items())
    draft.snapshot = "\n".join(lines)
    for name, value in given.rest.items():
        if isinstance(value, list) or texts[name].startswith("file://"):
            cause = "stands in the input as it is written, and is not expanded"
            draft.cannot_map({name: value}, cause)


def _parsed(cell: str) -> dict[str, Any]:
    if match := _TYPED.fullmatch(cell):
        return {"type": match[1], "threshold": match[2], "value": match[3]}
    return {"type": cell} if _BARE_TYPE.fullmatch(cell) else {"type": "equals", "value": cell}


def _rendered(value: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _rendered(member, variables) for key, member in value.items()}
    if isinstance(value, list):
        return [_rendered(member, variables) for member in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda name: as_text(variables.get(name[1], name[0])), value)
    return value
