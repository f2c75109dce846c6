"""Where manifests lie, and the plugins that a marketplace lists."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import AissertError
from ..formats.jsonfile import read_json

PLUGIN_MANIFESTS = (".claude-plugin/plugin.json", ".codex-plugin/plugin.json")
MARKETPLACES = (".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json")


@dataclass(frozen=True)
class ListedPlugin:
    """`folder` is None for one that is kept elsewhere. `skills` are places that its entry names."""

    name: str
    folder: Path | None
    skills: tuple[Path, ...]


def listed_plugins(market: Path) -> Iterator[ListedPlugin]:
    """Another check reports the faults of its manifests."""
    for name in MARKETPLACES:
        with suppress(AissertError):
            data = read_json(market / name)
            entries = data.get("plugins") if isinstance(data, dict) else None
            for entry in entries if isinstance(entries, list) else ():
                if isinstance(entry, dict):
                    folder = source_of(entry, data, market)
                    skills = tuple(skill_places(entry, folder)) if folder else ()
                    yield ListedPlugin(str(entry.get("name")), folder, skills)


def source_of(entry: Mapping[str, Any], listing: Mapping[str, Any], market: Path) -> Path | None:
    """The folder that an entry names, if it names one. A bare name starts at `pluginRoot`."""
    source, metadata = entry.get("source"), listing.get("metadata")
    if isinstance(source, dict):
        source = source.get("path") if source.get("source") == "local" else None
    if not isinstance(source, str) or ":" in source:
        return None
    shared = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
    starts = [market / shared, market] if isinstance(shared, str) else [market]
    places = [Path(os.path.normpath(start / source)) for start in starts]
    places = places[::-1] if source.startswith(".") else places
    return next(filter(os.path.isdir, places), places[0])


def skill_places(manifest: object, plugin: Path) -> Iterator[Path]:
    """The folders under "skills", in a plugin's manifest or in its entry."""
    given = manifest.get("skills") if isinstance(manifest, dict) else None
    for path in given if isinstance(given, list) else [given]:
        if isinstance(path, str):
            yield Path(os.path.normpath(plugin / path))
