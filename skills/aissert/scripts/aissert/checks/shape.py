"""Holds a JSON value to a schema."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..formats.fields import describe

_TYPES = {"object": dict, "array": list, "string": str}


def misfits(value: Any, schema: Mapping[str, Any], path: str = "$") -> Iterator[str]:
    """Each way in which `value` departs from `schema`."""
    if not isinstance(value, _TYPES[schema["type"]]):
        yield f"{path} is {describe(value)}, not of type {schema['type']}"
    elif "enum" in schema and value not in schema["enum"]:
        yield f"{path} is {describe(value)}, not {' or '.join(map(describe, schema['enum']))}"
    elif isinstance(value, list):
        for index, element in enumerate(value):
            yield from misfits(element, schema["items"], f"{path}[{index}]")
    elif isinstance(value, dict):
        yield from (f'{path} lacks "{key}"' for key in schema["required"] if key not in value)
        for key, member in value.items():
            if key in schema["properties"]:
                yield from misfits(member, schema["properties"][key], f"{path}.{key}")
            elif schema.get("additionalProperties") is False:
                yield f"{path} has the unknown key {describe(key)}"
