"""The part of JSON Schema that `shape` applies. Any other keyword is refused, never ignored."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any
from urllib.parse import unquote

from ..formats.fields import describe
from .patterns import pattern_fault
from .values import is_number


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


TYPES: dict[str, Callable[[Any], bool]] = {
    "object": lambda value: isinstance(value, dict),
    "array": lambda value: isinstance(value, list),
    "string": lambda value: isinstance(value, str),
    "boolean": lambda value: isinstance(value, bool),
    "null": lambda value: value is None,
    "number": is_number,
    "integer": lambda value: is_number(value) and value == int(value),
}
_TIME = re.compile(r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]\d\d:\d\d)")
FORMATS: dict[str, Callable[[str], object]] = {
    "date": _is_date,
    "time": _TIME.fullmatch,
    "date-time": lambda s: _is_date(s[:10]) and s[10:11] in "Tt" and _TIME.fullmatch(s[11:]),
    "email": re.compile(r"[^@\s]+@[^@\s]+").fullmatch,
    "uri": re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S*").fullmatch,
    "uuid": re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}").fullmatch,
}


def _is_pattern(value: Any) -> bool:
    return isinstance(value, str) and not pattern_fault(value)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _is_types(value: Any) -> bool:
    names = value if isinstance(value, list) else [value]
    return bool(names) and _is_names(names) and set(names) <= set(TYPES)


_ONE = ("items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else")
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAPS = ("properties", "patternProperties", "$defs", "definitions")
_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_NOTES = {"$schema", "$comment", "title", "description", "default", "examples", "deprecated"}
_ANYTHING = {*_NOTES, *_ONE, "const", "readOnly", "writeOnly"}
_COUNTS = [end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")]
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_KEYWORDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    **dict.fromkeys(_LISTS, (lambda v: isinstance(v, list) and bool(v), "a list of schemas")),
    **dict.fromkeys(_MAPS, (TYPES["object"], "an object of schemas")),
    **dict.fromkeys(_COUNTS, (lambda v: TYPES["integer"](v) and v >= 0, "a whole number")),
    **dict.fromkeys(_LIMITS, (is_number, "a number")),
    "patternProperties": (
        lambda v: isinstance(v, dict) and all(map(_is_pattern, v)),
        "an object whose keys are regular expressions",
    ),
    "dependentRequired": (
        lambda v: isinstance(v, dict) and all(map(_is_names, v.values())),
        "an object of lists of keys",
    ),
    "multipleOf": (lambda v: is_number(v) and v > 0, "a number above 0"),
    "type": (_is_types, f"one or a list of {', '.join(TYPES)}"),
    "format": (lambda v: isinstance(v, str) and v in FORMATS, f"one of {', '.join(FORMATS)}"),
    "enum": (TYPES["array"], "a list"),
    "required": (_is_names, "a list of keys"),
    "pattern": (_is_pattern, "a regular expression in Python's syntax"),
    "uniqueItems": (TYPES["boolean"], "true or false"),
    "$ref": (TYPES["string"], 'a place in this schema, such as "#/$defs/name"'),
}


def resolve(root: Any, reference: str) -> Any:
    """The part of `root` that a local `$ref` names, or None."""
    start, *keys = unquote(reference).split("/")
    node = root if start == "#" else None
    for key in keys:
        if isinstance(node, list):
            node = {str(index): element for index, element in enumerate(node)}
        key = key.replace("~1", "/").replace("~0", "~")
        node = node.get(key) if isinstance(node, dict) else None
    return node


def schema_faults(root: Any) -> Iterator[str]:
    """Each reason why `misfits` cannot apply this schema."""
    queue, seen = [("#", root)], set()
    for place, schema in queue:
        if not isinstance(schema, (dict, bool)):
            yield f"{place} is {describe(schema)}. Write a schema, in braces."
        elif isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            yield from _keyword_faults(schema, place)
            queue += [(f"{place}/{name}", part) for name, part in _parts(schema)]
            if isinstance(reference := schema.get("$ref"), str):
                if (target := resolve(root, reference)) is None:
                    yield f'{place}/$ref: "{reference}" is not in this schema. Move it into $defs.'
                elif _leads_back(root, schema):
                    yield f"{place}/$ref: leads back to itself. Break the circle."
                else:
                    queue.append((reference, target))


def _keyword_faults(schema: dict[str, Any], place: str) -> Iterator[str]:
    for key, value in schema.items():
        if key in _KEYWORDS:
            fits, wanted = _KEYWORDS[key]
            if not fits(value):
                yield f"{place}/{key} is {describe(value)}. Write {wanted}."
        elif not (key in _ANYTHING or key.startswith("x-") or (key, place) == ("$id", "#")):
            yield f'{place}: "{key}" is not a keyword that aissert applies. Remove it.'


def _parts(schema: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in schema.items():
        if key in _ONE:
            yield key, value
        elif key in _LISTS and isinstance(value, list):
            yield from ((f"{key}/{index}", part) for index, part in enumerate(value))
        elif key in _MAPS and isinstance(value, dict):
            yield from ((f"{key}/{name}", part) for name, part in value.items())


def _leads_back(root: Any, start: dict[str, Any]) -> bool:
    """Whether applying `start` to a value would apply it to that same value again."""
    queue, seen = [resolve(root, start["$ref"])], set()
    for schema in queue:
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            queue += [part for name, part in _parts(schema) if name.split("/")[0] in _SAME_VALUE]
            queue.append(resolve(root, str(schema.get("$ref"))))
    return id(start) in seen
