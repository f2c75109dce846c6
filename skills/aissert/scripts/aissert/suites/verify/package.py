"""The skills and the plugin that a folder holds."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...core.errors import AissertError
from ...core.files import shown
from ...formats.frontmatter import Header, parse_header, split
from ...formats.jsonfile import read_json
from ...formats.text import read_text
from ..file_tree import walk
from ..skill_files import PLUGIN_MANIFESTS

ENTRY = "SKILL.md"
MARKETPLACES = (".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json")


def files_under(folder: Path, outputs: Collection[Path]) -> tuple[Path, ...]:
    """The files that a host would get, less the `outputs` that this run itself writes."""
    below = [output for output in outputs if not folder.is_relative_to(output)]
    return tuple(sorted(f for f in walk(folder) if not any(map(f.is_relative_to, below))))


def is_plugin(folder: Path) -> bool:
    return any((folder / name).is_file() for name in PLUGIN_MANIFESTS)


def has_manifests(folder: Path) -> bool:
    return is_plugin(folder) or any((folder / name).is_file() for name in MARKETPLACES)


@dataclass(frozen=True)
class Package:
    """One skill's folder. It goes by the folder's name, since its header may be at fault."""

    folder: Path
    files: tuple[Path, ...]
    plugin: Path | None

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def text(self) -> str:
        return read_text(self.folder / ENTRY)

    @cached_property
    def header(self) -> Header | None:
        return parse_header(self.text, shown(self.folder / ENTRY))

    @property
    def body(self) -> str:
        return split(self.text)[1]

    def relative(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()


def find_packages(folder: Path, outputs: Collection[Path]) -> list[Package]:
    """The folder's own skill, or those of a plugin or of a folder of skills."""
    if not folder.is_dir():
        raise AissertError(f"{shown(folder)}: no such folder. Check the path.")
    own = [folder] if _is_skill(folder) else []
    if is_plugin(folder):
        places = [folder / "skills", *_skill_paths(folder)]
        skills = own + [skill for place in places for skill in _skills_in(place)]
        return [Package(s, files_under(s, outputs), folder) for s in sorted(set(skills))]
    skills = own or _skills_in(folder / "skills") or _skills_in(folder, 1)
    if not skills:
        raise AissertError(
            f"{shown(folder)}: holds no {ENTRY}. Give the folder of a skill or a plugin, "
            "or a verify.json that names one."
        )
    return [Package(skill, files_under(skill, outputs), _plugin_of(skill)) for skill in skills]


def _plugin_of(skill: Path) -> Path | None:
    root = skill.parent.parent
    return root if skill.parent.name == "skills" and is_plugin(root) else None


def _skill_paths(plugin: Path) -> Iterator[Path]:
    """The skill folders that a plugin's manifests name. Another check reports their faults."""
    for name in PLUGIN_MANIFESTS:
        with suppress(AissertError):
            manifest = read_json(plugin / name)
            given = manifest.get("skills") if isinstance(manifest, dict) else None
            for path in given if isinstance(given, list) else [given]:
                if isinstance(path, str):
                    yield Path(os.path.normpath(plugin / path))


def _skills_in(folder: Path, depth: int = 2) -> list[Path]:
    """The skills down to `depth`: two levels by default, for skills sorted into categories."""
    if _is_skill(folder):
        return [folder]
    below = sorted(folder.glob("*/")) if depth else []
    return [skill for child in below for skill in _skills_in(child, depth - 1)]


def _is_skill(folder: Path) -> bool:
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    if ENTRY not in names and (near := [n for n in names if n.lower() == ENTRY.lower()]):
        raise AissertError(f"{shown(folder / near[0])}: hosts look for {ENTRY}. Rename it.")
    return ENTRY in names
