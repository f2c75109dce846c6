"""Loads a skill or a plugin, and hashes the files that count towards it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..core.digest import digest
from ..core.errors import AissertError
from ..core.files import shown
from ..core.skill import Contents, Skill, SkillInputs
from ..formats import frontmatter
from ..formats.jsonfile import read_json
from ..formats.text import read_text
from .marketplace import PLUGIN_MANIFESTS
from .skill_scope import Scope, root_at
from .skill_search import dependencies_of


def load_skill(
    path: Path, fallback_name: str, without: Collection[Path] = (), is_listed: bool = False
) -> Skill:
    """The skill at `path`, its SKILL.md or its folder. Its name is the header's, else the
    fallback, else the folder's.

    `without` are files and folders that hold a suite's answers, should they be inside it. If it
    `is_listed` among its plugin's other skills, their descriptions count towards its hash.
    To load many skills of one plugin, do so within `file_tree.one_look`.
    """
    entry = path / "SKILL.md" if path.is_dir() else path
    named = frontmatter.name_in(read_text(entry))
    entry = entry.parent.resolve() / entry.name
    name = named or fallback_name or entry.parent.name
    root, plugin = _plugin_of(entry.parent) or (entry.parent, None)
    return _with_dependencies(_with_files(name, entry, root, plugin, without, is_listed), without)


def load_plugin(folder: Path, without: Collection[Path] = ()) -> Skill:
    """A whole plugin, which need have no skill."""
    root = folder.resolve()
    if not (found := _manifest_of(root)):
        raise AissertError(
            f"{shown(folder)}: has no {PLUGIN_MANIFESTS[0]}. Give a plugin's folder."
        )
    manifest, name = found
    return _with_dependencies(_with_files(name, manifest, root, name, without), without)


def _with_dependencies(skill: Skill, without: Collection[Path]) -> Skill:
    found: dict[str, Skill | None] = {}
    for name, root in dependencies_of(skill.root).items() if skill.plugin else ():
        manifest = root and root / PLUGIN_MANIFESTS[0]
        found[name] = (
            _with_files(name, manifest, root, name, without) if root and manifest else None
        )
    return replace(skill, dependencies=found)


def _with_files(
    name: str,
    entry: Path,
    root: Path,
    plugin: str | None,
    without: Collection[Path],
    is_listed: bool = False,
) -> Skill:
    scope = Scope(root_at(root), entry, plugin is not None, without, is_listed)
    files, linked = scope.files(), tuple(scope.linked())
    if not plugin and root.parent.name == "skills":  # its plugin's manifest may have been deleted
        linked += tuple(root.parent.parent / manifest for manifest in PLUGIN_MANIFESTS)
    contents = Contents(scope.mounted, scope.whole, scope.needs)
    inputs = SkillInputs(root, scope.covers, linked)
    return Skill(name, entry, root, plugin, files, digest(files), contents, inputs)


def _plugin_of(folder: Path) -> tuple[Path, str] | None:
    root = folder.parent.parent
    found = _manifest_of(root) if folder.parent.name == "skills" else None
    return (root, found[1]) if found else None


def _manifest_of(root: Path) -> tuple[Path, str] | None:
    for manifest in (root / name for name in PLUGIN_MANIFESTS):
        if manifest.is_file():
            data = read_json(manifest)
            if not (isinstance(data, dict) and isinstance(data.get("name"), str)):
                raise AissertError(f"{shown(manifest)}: name: is missing. Name the plugin.")
            return manifest, data["name"]
    return None
