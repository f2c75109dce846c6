"""Finds an installed skill or plugin by name, where the hosts would."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ..core.errors import AissertError
from ..core.files import shown
from ..core.homes import claude_home, codex_home
from ..formats.jsonfile import read_json
from .marketplace import PLUGIN_MANIFESTS, listed_plugins

_MANIFEST = PLUGIN_MANIFESTS[0]


def find_installed(name: str, project: Path = Path()) -> Path | None:
    """The folder of `skill` or `plugin:skill`: the project's, else the user's, else a plugin's."""
    plugin, _, skill = name.rpartition(":")
    if not plugin:
        for folder in _skill_folders(project.resolve()):
            if (folder / skill / "SKILL.md").is_file():
                return folder / skill
    for installed in (_claude_plugins(), _codex_plugins()):
        found = {
            owner: root / "skills" / skill
            for owner, root in installed
            if plugin in ("", owner) and (root / "skills" / skill / "SKILL.md").is_file()
        }
        if len(found) > 1:
            raise AissertError(
                f'Several plugins have a skill "{skill}": '
                f"{', '.join(map(shown, found.values()))}. Choose with --target-skill-file."
            )
        if found:
            return next(iter(found.values()))
    return None


def dependencies_of(plugin: Path) -> dict[str, Path | None]:
    """The folders of the plugins that this one depends on, directly or not, by name.

    One from the same marketplace's folder comes before an installed one.
    """
    found: dict[str, Path | None] = {}
    own, roots = _object(plugin / _MANIFEST).get("name"), [plugin]
    for root in roots:
        listed = _object(root / _MANIFEST).get("dependencies")
        for entry in listed if isinstance(listed, list) else ():
            name = str(entry.get("name") if isinstance(entry, dict) else entry).partition("@")[0]
            if name != own and name not in found:
                found[name] = _plugin_named(name, root)
                roots.extend(filter(None, [found[name]]))
    return found


def _plugin_named(name: str, near: Path) -> Path | None:
    listed = (_listed_in(market, name) for market in (near, *near.parents))
    installed = (root for owner, root in _claude_plugins() if owner == name)
    return next(
        (root.resolve() for root in chain(listed, installed) if root and root.is_dir()), None
    )


def _skill_folders(project: Path) -> Iterator[Path]:
    yield project / "skills"
    for folder in (project, *project.parents):
        yield from (folder / ".claude" / "skills", folder / ".agents" / "skills")
        if (folder / ".git").exists():
            break
    yield claude_home() / "skills"
    yield Path(os.path.expanduser("~/.agents/skills"))
    yield codex_home() / "skills"


def _claude_plugins() -> Iterator[tuple[str, Path]]:
    folder = claude_home() / "plugins"
    markets = _object(folder / "known_marketplaces.json")
    for full_name, installs in (
        _object(folder / "installed_plugins.json").get("plugins", {}).items()
    ):
        name, _, market = full_name.partition("@")
        # A plugin from a local marketplace runs from its source, and the cached copy goes stale.
        source = _local_source(markets.get(market, {}).get("source", {}), name)
        for install in installs if isinstance(installs, list) else [installs]:
            yield name, source or Path(install.get("installPath", folder))


def _local_source(market: dict[str, Any], name: str) -> Path | None:
    return _listed_in(Path(market["path"]), name) if market.get("source") == "directory" else None


def _listed_in(market: Path, name: str) -> Path | None:
    return next((p.folder for p in listed_plugins(market) if p.name == name and p.folder), None)


def _codex_plugins() -> Iterator[tuple[str, Path]]:
    for root in sorted(codex_home().glob("plugins/cache/*/*/*")):
        yield root.parent.name, root


def _object(path: Path) -> dict[str, Any]:
    data = read_json(path) if path.is_file() else {}
    return data if isinstance(data, dict) else {}
