"""The skills and the plugins that a folder holds."""

from __future__ import annotations

import os
from collections import Counter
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
from ..marketplace import MARKETPLACES, PLUGIN_MANIFESTS, listed_plugins, skill_places

ENTRY = "SKILL.md"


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
    """One skill's folder. Its `name` is the folder's, since its header may be at fault.

    Where two folders have one name, what tells them apart goes before it, as in `bus:depot`.
    """

    folder: Path
    files: tuple[Path, ...]
    plugin: Path | None
    name: str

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


def find_plugins(folder: Path) -> list[Path]:
    """The folder, if it has manifests, and the plugins that its marketplace keeps in folders."""
    listed = (plugin.folder for plugin in listed_plugins(folder))
    found = [place for place in listed if place and place.is_dir()]
    return list(dict.fromkeys([folder, *found])) if has_manifests(folder) else []


def find_packages(folder: Path, outputs: Collection[Path]) -> list[Package]:
    """The folder's own skill, or those of a plugin, a marketplace or a folder of skills."""
    if not folder.is_dir():
        raise AissertError(f"{shown(folder)}: no such folder. Check the path.")
    if is_plugin(folder):
        plugins: dict[Path, Path | None] = dict.fromkeys(_skills_of(folder), folder)
    else:
        own = [folder] if _is_skill(folder) else []
        skills = own or _skills_in(folder / "skills") or _skills_in(folder, 1)
        plugins = {skill: _plugin_of(skill) for skill in skills}
    for listed in listed_plugins(folder):
        if listed.folder:
            plugins |= dict.fromkeys(_skills_of(listed.folder, listed.skills), listed.folder)
    if not (plugins or has_manifests(folder)):
        raise AissertError(
            f"{shown(folder)}: holds no {ENTRY}. Give the folder of a skill, a plugin or a "
            "marketplace, or a verify.json that names one."
        )
    names = names_apart(plugins)
    return [Package(s, files_under(s, outputs), plugins[s], names[s]) for s in sorted(plugins)]


def names_apart(folders: Collection[Path]) -> dict[Path, str]:
    """Each folder's name, after those of as many folders above it as tell it from the others."""
    names, depth = {folder: folder.name for folder in folders}, 1
    while depth < max((len(folder.parts) for folder in folders), default=0):
        counts, depth = Counter(names.values()), depth + 1
        for folder in (folder for folder in folders if counts[names[folder]] > 1):
            above = (part for part in folder.parts[-depth:-1] if part != "skills")
            names[folder] = ":".join((*above, folder.name))
    return names


def _skills_of(plugin: Path, more: Collection[Path] = ()) -> list[Path]:
    places = [plugin / "skills", *_skill_paths(plugin), *more]
    own = [plugin] if _is_skill(plugin) else []
    return own + [skill for place in places for skill in _skills_in(place)]


def _plugin_of(skill: Path) -> Path | None:
    root = skill.parent.parent
    return root if skill.parent.name == "skills" and is_plugin(root) else None


def _skill_paths(plugin: Path) -> Iterator[Path]:
    """The skill folders that a plugin's manifests name. Another check reports their faults."""
    for name in PLUGIN_MANIFESTS:
        with suppress(AissertError):
            yield from skill_places(read_json(plugin / name), plugin)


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
