"""SKILL.md's header, against the Agent Skills specification."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from ....core.errors import AissertError
from ....core.files import shown
from ....formats.fields import Diagnostics, Fields, describe
from ....formats.frontmatter import Header
from ....formats.yaml_scalars import Unsupported
from ..package import ENTRY, Package
from ..probes import Observation, faults_seen

_SPECIFIED = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_LONGEST_NAME, _LONGEST_DESCRIPTION, _LONGEST_COMPATIBILITY = 64, 1024, 500


def name_faults(name: Any) -> Iterator[str]:
    """The rule for the name of a skill or a plugin."""
    if not (isinstance(name, str) and _NAME.fullmatch(name) and len(name) <= _LONGEST_NAME):
        yield (
            f"is {'missing' if name is None else describe(name)}. "
            f"Write 1 to {_LONGEST_NAME} lowercase letters, digits and single inner hyphens."
        )


def check_frontmatter(package: Package) -> Observation:
    try:
        header = package.header
    except Unsupported:
        raise
    except AissertError as error:
        return faults_seen(error.problems)
    if header is None:
        return faults_seen([f'{ENTRY} has no header. Put a name and a description between "---".'])
    fields = Fields(dict(header.data), shown(package.folder / ENTRY), Diagnostics())
    fields.text("license")
    _limit(fields, "compatibility", _LONGEST_COMPATIBILITY)
    if not all(isinstance(value, str) for value in fields.object("metadata").data.values()):
        fields.warn("metadata", "holds more than strings, which is all that the spec allows.")
    fields.get("allowed-tools", (str, list), "a string or a list")
    if extra := [key for key in header.data if key not in _SPECIFIED]:
        fields.warn(", ".join(extra), "not in the Agent Skills spec, so only some hosts read it.")
    if not package.text.startswith("---"):
        fields.warn("", 'has space before its first "---", so a strict host sees no header.')
    lapses = [f"{lapse} A strict host would refuse the header." for lapse in header.lapses]
    return faults_seen(fields.diagnostics.errors, lapses + fields.diagnostics.warnings)


def check_name(package: Package) -> Observation:
    def judge(header: Header, fields: Fields) -> None:
        name = header.data.get("name")
        for fault in name_faults(name):
            fields.fail("name", fault)
        beside = map(package.folder.with_name, ("manifest.json", "verify.json"))
        in_a_suite = package.folder.name == "skill" and any(file.is_file() for file in beside)
        if not (fields.diagnostics.errors or name == package.folder.name or in_a_suite):
            fields.fail(
                "name", f'is "{name}", but the folder is "{package.folder.name}". Rename one.'
            )

    return _judged(package, judge)


def check_description(package: Package) -> Observation:
    def judge(header: Header, fields: Fields) -> None:
        _limit(fields, "description", _LONGEST_DESCRIPTION, required=True)
        if lost := header.cut.get("description"):
            cause = f"is cut short, since YAML takes {describe(lost)} for a comment"
            fields.fail("description", f"{cause}. Quote the whole description.")

    return _judged(package, judge)


def readable_header(package: Package) -> Header | None:
    """The header, or None if it is missing or broken, which `check_frontmatter` reports."""
    try:
        return package.header
    except AissertError:
        return None


def _judged(package: Package, judge: Callable[[Header, Fields], None]) -> Observation:
    header = readable_header(package)
    if header is None:
        return Observation("skipped", "the header could not be read")
    fields = Fields(dict(header.data), shown(package.folder / ENTRY), Diagnostics())
    judge(header, fields)
    return faults_seen(fields.diagnostics.errors)


def _limit(fields: Fields, key: str, longest: int, required: bool = False) -> None:
    if (length := len(fields.text(key, required).strip())) > longest:
        fields.fail(key, f"has {length:,} characters. Cut it to {longest:,}.")
