"""Every place that holds the version."""

from __future__ import annotations

import re
from typing import NamedTuple

from aissert.core.errors import AissertError
from aissert.core.files import write
from aissert.formats.text import read_text

from . import ROOT, SCRIPTS

_JSON_FIELD = r'"version"\s*:\s*"([^"]*)"'
FIELDS = {
    ".claude-plugin/plugin.json": _JSON_FIELD,
    ".codex-plugin/plugin.json": _JSON_FIELD,
    "pyproject.toml": r'^version = "([^"]*)"',
    f"{SCRIPTS}/aissert/__init__.py": r'^__version__ = "([^"]*)"',
}
NUMBER = r"(?:0|[1-9][0-9]*)(?:\.(?:0|[1-9][0-9]*)){2}"


class Version(NamedTuple):
    major: int
    minor: int
    patch: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"

    def raised(self, part: str) -> Version:
        return {
            "major": Version(self.major + 1, 0, 0),
            "minor": Version(self.major, self.minor + 1, 0),
            "patch": Version(self.major, self.minor, self.patch + 1),
        }[part]


def parse_version(text: str, where: str) -> Version:
    if not re.fullmatch(NUMBER, text):
        raise AissertError(f'{where}: "{text}" is not a version. Write three numbers, as in 1.4.0.')
    return Version(*map(int, text.split(".")))


def current_version() -> Version:
    found = {name: _field(name)[1] for name in FIELDS}
    if len(set(found.values())) > 1:
        listed = ", ".join(f"{name} has {version}" for name, version in found.items())
        raise AissertError(
            f"The versions disagree: {listed}. Set them all with scripts/bump_version.py X.Y.Z."
        )
    name, version = found.popitem()
    return parse_version(version, name)


def set_version(version: Version) -> None:
    """Change the fields and nothing around them; if one cannot be found, change none."""
    for name, field in [(name, _field(name)) for name in FIELDS]:
        text = field.string
        write(ROOT / name, f"{text[: field.start(1)]}{version}{text[field.end(1) :]}")


def _field(name: str) -> re.Match[str]:
    fields = list(re.finditer(FIELDS[name], read_text(ROOT / name), re.MULTILINE))
    if len(fields) != 1:
        raise AissertError(f"{name}: has {len(fields)} version fields. Give it exactly one.")
    return fields[0]
