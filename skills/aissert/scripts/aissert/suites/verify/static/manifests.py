"""A plugin's manifests."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ....core.errors import collecting
from ....core.files import shown
from ....formats.fields import Diagnostics, Fields
from ....formats.jsonfile import read_json
from ...marketplace import MARKETPLACES, PLUGIN_MANIFESTS, source_of
from ..probes import Observation, faults_seen
from .header import name_faults

_PATH_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers", "outputStyles", "lspServers")


def check_manifests(root: Path) -> Observation:
    diagnostics = Diagnostics()
    manifests = _read(root, PLUGIN_MANIFESTS, diagnostics)
    for fields in manifests:
        for fault in name_faults(fields.data.get("name")):
            fields.fail("name", fault)
        fields.text("version")
        fields.text("description")
        for key in _PATH_KEYS:
            _need_paths(fields, key, fields.data.get(key), root)
        for key in ("name", "version"):
            own, first = fields.data.get(key), manifests[0].data.get(key)
            if own and first and own != first:
                fields.fail(key, f'is "{own}", but "{first}" in {manifests[0].file}. Use one.')
    for fields in _read(root, MARKETPLACES, diagnostics):
        fields.text("name", True)
        for entry in fields.objects("plugins", True):
            _check_entry(entry, fields, manifests, root)
    return faults_seen(diagnostics.errors, diagnostics.warnings)


def _check_entry(entry: Fields, listing: Fields, manifests: list[Fields], root: Path) -> None:
    name = entry.text("name", True)
    source = entry.get("source", (str, dict), "a path or an object", True)
    folder = source_of(entry.data, listing.data, root)
    if folder and not folder.is_dir():
        path = source.get("path") if isinstance(source, dict) else source
        entry.fail("source", f"names {path}, which is missing. Add it, or mend the path.")
    elif folder:
        _need_paths(entry, "skills", entry.data.get("skills"), folder)
    elif source:
        entry.warn("source", f'"{name}" is kept elsewhere, so it was not verified.')
    if folder == root and manifests and name != manifests[0].data.get("name"):
        entry.fail("name", f'is "{name}", unlike in {manifests[0].file}. Use one name.')


def _read(root: Path, names: tuple[str, ...], diagnostics: Diagnostics) -> list[Fields]:
    found = []
    for path in (root / name for name in names):
        if path.is_file():
            with collecting(diagnostics.errors):
                found.append(Fields(read_json(path), shown(path), diagnostics))
    return found


def _need_paths(fields: Fields, key: str, value: Any, root: Path) -> None:
    for name in value if isinstance(value, list) else [value]:
        if isinstance(name, str) and name.startswith(".") and not (root / name).exists():
            fields.fail(key, f"names {name}, which is missing. Add it, or mend the path.")
