"""Which files make up a skill, and their hash."""

from __future__ import annotations

import codecs
import hashlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ..core.digest import digest
from ..core.errors import AissertError
from ..core.files import shown
from ..core.skill import Skill
from ..formats import frontmatter
from ..formats.jsonfile import read_json
from ..formats.text import is_litter, read_text
from ..runs.folder import RUNS, written_in
from .skill_search import dependencies_of

PLUGIN_MANIFESTS = (".claude-plugin/plugin.json", ".codex-plugin/plugin.json")
_NOT_THE_SKILL = {
    *(".git", ".hg", ".svn", RUNS, "node_modules", "__pycache__"),
    *(".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox"),
}
_PARTS_OF_A_SET = ("manifest.json", "items")


def load_skill(path: Path, fallback_name: str, without: Collection[Path] = ()) -> Skill:
    """The skill at `path`, its SKILL.md or its folder. Its name is the header's, else the
    fallback, else the folder's.

    `without` are files and folders that hold a suite's answers, should they be inside it.
    """
    entry = path / "SKILL.md" if path.is_dir() else path
    named = frontmatter.name_in(read_text(entry))
    entry = entry.parent.resolve() / entry.name
    name = named or fallback_name or entry.parent.name
    root, plugin = _plugin_of(entry.parent) or (entry.parent, None)
    return _with_dependencies(_with_files(name, entry, root, plugin, without), without)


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
    name: str, entry: Path, root: Path, plugin: str | None, without: Collection[Path]
) -> Skill:
    apart = {path.resolve() for path in without} - {entry, *entry.parents}
    kept = (file for file in walk(root) if apart.isdisjoint((file, *file.parents)))
    files = sorted(file.relative_to(root).as_posix() for file in kept)
    hashes = {file: file_hash(root / file) for file in files}
    return Skill(name, entry, root, plugin, hashes, digest(hashes))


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


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """A skill's files. Follows links, as a host does, but not in a circle or into a golden set."""
    holds_a_set, of_a_run = _is_golden_set(folder), written_in(folder)
    for path in folder.iterdir():
        if path.name in _NOT_THE_SKILL or is_litter(path.name) or path.suffix == ".pyc":
            continue
        if path.name in of_a_run or (holds_a_set and path.name in _PARTS_OF_A_SET):
            continue
        if path.is_symlink() and _is_in_a_set(path.resolve()):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in above and not _is_foreign(path):
            yield from walk(path, (*above, folder.resolve()))


def _is_foreign(folder: Path) -> bool:
    if (folder / "pyvenv.cfg").exists():
        return True
    return _is_golden_set(folder) and not (folder / "SKILL.md").exists()


def _is_golden_set(folder: Path) -> bool:
    manifest = folder / "manifest.json"
    return manifest.is_file() and b"target_skill" in manifest.read_bytes().replace(b"\0", b"")


def _is_in_a_set(path: Path) -> bool:
    parts = (path, *path.parents)
    return any(part.name in _PARTS_OF_A_SET and _is_golden_set(part.parent) for part in parts)


def file_hash(path: Path) -> str:
    data = path.read_bytes()
    if b"\0" not in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(data).hexdigest()
