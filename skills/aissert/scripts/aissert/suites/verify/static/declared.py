"""What a verify.json demands of a package, under "static"."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ....checks.schema import schema_faults
from ....checks.subject import read_file_name, read_file_names
from ....checks.value_rules import JsonShape
from ....checks.vocabulary import Check
from ....core.errors import collecting
from ....formats.fields import Fields
from ....formats.jsonfile import read_json


@dataclass(frozen=True)
class Capability:
    id: str
    any_of: tuple[str, ...]


@dataclass(frozen=True)
class Declared:
    files: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    schemas: tuple[Check, ...] = ()
    tools_file: str = ""
    tools: tuple[str, ...] = ()
    write_tools: tuple[str, ...] = ()
    forbidden_claims: tuple[str, ...] = ()
    capabilities: tuple[Capability, ...] = ()


def parse_declared(fields: Fields, folder: Path) -> Declared:
    schemas, capabilities = fields.object("schemas"), fields.object("capabilities")
    for name in capabilities.data:
        if not capabilities.data[name]:
            capabilities.fail(name, "is empty. List the phrases that would declare it.")
    declared = Declared(
        files=read_file_names(fields, "files"),
        sections=fields.texts("sections"),
        schemas=tuple(_parse_schema(schemas, file, folder) for file in schemas.data),
        tools_file=read_file_name(fields, "tools_file"),
        tools=fields.texts("tools"),
        write_tools=fields.texts("write_tools"),
        forbidden_claims=fields.texts("forbidden_claims"),
        capabilities=tuple(Capability(key, capabilities.texts(key)) for key in capabilities.data),
    )
    fields.warn_of_unknown_keys()
    return declared


def _parse_schema(fields: Fields, file: str, folder: Path) -> Check:
    schema = fields.get(file, (dict, str), "a JSON Schema, or the path of its file", True)
    with collecting(fields.diagnostics.errors):
        schema = read_json(folder / schema) if isinstance(schema, str) else schema or {}
        for fault in schema_faults(schema):
            fields.fail(file, fault)
    return Check(file, "json_shape", JsonShape({"not": {}} if schema is False else schema), file)
