"""Validates JSON against a schema. A user's schema goes through `schema.schema_faults` first."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Union

from ..formats.fields import describe
from . import time_limit
from .patterns import search
from .schema import FORMATS, TYPES, resolve
from .values import identity, is_number

Schema = Union[Mapping[str, Any], bool]

_PLAIN = frozenset(("type", "enum", "items", "properties", "required", "additionalProperties"))
_LIMITS = {
    "minimum": (operator.ge, "at least"),
    "maximum": (operator.le, "at most"),
    "exclusiveMinimum": (operator.gt, "above"),
    "exclusiveMaximum": (operator.lt, "below"),
}


def misfits(value: Any, schema: Schema, path: str = "$") -> Iterator[str]:
    """Each way in which `value` departs from `schema`."""
    return (
        iter(())
        if _plainly_fits(value, schema)
        else _Validator(schema).misfits(value, schema, path)
    )


def _plainly_fits(value: Any, schema: Schema) -> bool:
    """A fast path for simple schemas. True means that it fits, and False only "not sure"."""
    if isinstance(schema, bool) or not _PLAIN.issuperset(schema):
        return False
    kind = schema.get("type")
    if kind == "string":
        return type(value) is str and ("enum" not in schema or value in schema["enum"])
    if "enum" in schema:
        return False
    if kind == "array" and type(value) is list:
        inner = schema.get("items", False)
        return all(_plainly_fits(element, inner) for element in value)
    if kind == "object" and type(value) is dict:
        named = schema.get("properties", {})
        for key, member in value.items():
            if not _plainly_fits(member, named.get(key, False)):
                return False
        return all(map(value.__contains__, schema.get("required", ())))
    return False


@dataclass(frozen=True)
class _Validator:
    root: Schema

    def misfits(self, value: Any, schema: Schema, path: str) -> Iterator[str]:
        time_limit.keep()  # choices that refer to choices multiply
        if isinstance(schema, bool):
            yield from () if schema else (f"{path} is not allowed",)
            return
        if wanted := _wanted_instead(value, schema):
            yield f"{path} is {describe(value)}, not {wanted}"
            return
        if isinstance(value, list):
            yield from self._array(value, schema, path)
        elif isinstance(value, dict):
            yield from self._object(value, schema, path)
        elif isinstance(value, str):
            yield from _string(value, schema, path)
        elif is_number(value):
            yield from _number(value, schema, path)
        yield from self._combined(value, schema, path)

    def _fits(self, value: Any, schema: Schema) -> bool:
        return not any(self.misfits(value, schema, "$"))

    def _combined(self, value: Any, schema: Mapping[str, Any], path: str) -> Iterator[str]:
        parts = list(schema.get("allOf", ()))
        if "$ref" in schema:
            parts.append(resolve(self.root, schema["$ref"]))
        if "if" in schema:
            parts.append(schema.get("then" if self._fits(value, schema["if"]) else "else", True))
        for part in parts:
            yield from self.misfits(value, part, path)
        if "anyOf" in schema and not any(self._fits(value, part) for part in schema["anyOf"]):
            yield f"{path} is {describe(value)}, which fits no choice of anyOf"
        if "oneOf" in schema and (count := sum(self._fits(value, p) for p in schema["oneOf"])) != 1:
            yield f"{path} is {describe(value)}, which fits {count} choices of oneOf, not 1"
        if "not" in schema and self._fits(value, schema["not"]):
            yield f"{path} is {describe(value)}, which the schema rules out"

    def _array(self, value: list[Any], schema: Mapping[str, Any], path: str) -> Iterator[str]:
        yield from _size(len(value), schema, "Items", path, "elements")
        first = schema.get("prefixItems", ())
        for index, element in enumerate(value):
            part = first[index] if index < len(first) else schema.get("items", True)
            yield from self.misfits(element, part, f"{path}[{index}]")
        if schema.get("uniqueItems") and len(set(map(identity, value))) < len(value):
            yield f"{path} holds an element twice"
        if "contains" in schema and not any(self._fits(e, schema["contains"]) for e in value):
            yield f'{path} has no element that fits "contains"'

    def _object(self, value: dict[str, Any], schema: Mapping[str, Any], path: str) -> Iterator[str]:
        yield from _size(len(value), schema, "Properties", path, "keys")
        required = list(schema.get("required", ()))
        for key, others in schema.get("dependentRequired", {}).items():
            required += others if key in value else ()
        yield from (f'{path} lacks "{key}"' for key in required if key not in value)
        named, patterned = schema.get("properties", {}), schema.get("patternProperties", {})
        others = schema.get("additionalProperties", True)
        for key, member in value.items():
            parts = [named[key]] if key in named else []
            parts += [
                part for pattern, part in patterned.items() if search(pattern, key) is not None
            ]
            if (not parts and others is False) or not self._fits(
                key, schema.get("propertyNames", True)
            ):
                yield f"{path} has the unknown key {describe(key)}"
                continue
            for part in parts or [others]:
                yield from self.misfits(member, part, f"{path}.{key}")


def _wanted_instead(value: Any, schema: Mapping[str, Any]) -> str:
    types = schema.get("type", ())
    types = [types] if isinstance(types, str) else types
    if types and not any(TYPES[name](value) for name in types):
        return f"of type {' or '.join(types)}"
    if "enum" in schema and identity(value) not in map(identity, schema["enum"]):
        return " or ".join(map(describe, schema["enum"])) or "allowed"
    if "const" in schema and identity(value) != identity(schema["const"]):
        return describe(schema["const"])
    return ""


def _size(size: int, schema: Mapping[str, Any], what: str, path: str, unit: str) -> Iterator[str]:
    if size < schema.get(f"min{what}", 0):
        yield f"{path} has {size} {unit}, not at least {schema[f'min{what}']}"
    if size > schema.get(f"max{what}", size):
        yield f"{path} has {size} {unit}, not at most {schema[f'max{what}']}"


def _string(value: str, schema: Mapping[str, Any], path: str) -> Iterator[str]:
    yield from _size(len(value), schema, "Length", path, "characters")
    if "pattern" in schema and search(schema["pattern"], value) is None:
        yield f"{path} is {describe(value)}, which does not match /{schema['pattern']}/"
    if "format" in schema and not FORMATS[schema["format"]](value):
        yield f"{path} is {describe(value)}, not of format {schema['format']}"


def _number(value: Any, schema: Mapping[str, Any], path: str) -> Iterator[str]:
    for key, (holds, wording) in _LIMITS.items():
        if key in schema and not holds(value, schema[key]):
            yield f"{path} is {value}, not {wording} {schema[key]}"
    if "multipleOf" in schema and Fraction(str(value)) % Fraction(str(schema["multipleOf"])):
        yield f"{path} is {value}, not a multiple of {schema['multipleOf']}"
