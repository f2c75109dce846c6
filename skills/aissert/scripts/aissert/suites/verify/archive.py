"""A verified skill as the zip that hosts take: one top folder, and the same bytes every time."""

from __future__ import annotations

import io
import re
import stat
import zipfile
from dataclasses import replace
from pathlib import Path

from ...core.files import shown, write
from ...formats.frontmatter import name_in
from ..answer_keys import survey
from .package import ENTRY, Package

_SETTINGS = re.compile(
    r"\.envrc|.*\.env|\.env\.(?!(.*\.)?(example|sample|template|dist)\Z).+", re.I
)


def shipped(package: Package) -> tuple[Package, list[str]]:
    """The package less what a zip must not hold, and a line for each thing that is left out."""
    found, folder = survey(package.folder), package.folder.resolve()
    keys = found.keys | (survey(package.plugin).keys if package.plugin else set())
    apart = {
        link: "is a link out of the skill"
        for link in found.links
        if link != package.folder / ENTRY and not found.real(link).is_relative_to(folder)
    }
    apart |= {key: "holds cases or their answers" for key in keys if key.exists()}
    files = []
    for file in package.files:
        real = found.real(file)
        if any(_SETTINGS.fullmatch(path.name) for path in (file, real)):
            apart.setdefault(file, "may hold secrets")
        elif apart.keys().isdisjoint(_up_to(file, package.folder)):
            if keys.isdisjoint(_up_to(real, folder)):
                files.append(file)
            else:
                apart[file] = "is a link to cases or their answers"
    inside = [path for path in sorted(apart) if package.folder in path.parents]
    lines = [
        f"{shown(path)}: {apart[path]}, so it is left out of the zip."
        + (f" {ENTRY} names it." if package.relative(path) in package.text else "")
        for path in inside
        if apart.keys().isdisjoint(_up_to(path.parent, package.folder))
    ]
    return replace(package, files=tuple(files)), lines


def _up_to(path: Path, top: Path) -> list[Path]:
    return [place for place in (path, *path.parents) if top in place.parents]


def write_zip(package: Package, path: Path) -> None:
    top, buffer = name_in(package.text) or package.folder.name, io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in package.files:
            entry = zipfile.ZipInfo(f"{top}/{package.relative(file)}")
            mode = 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | mode) << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    write(path, buffer.getvalue())
