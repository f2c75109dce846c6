"""A verified skill as the zip that hosts take: one top folder, and the same bytes every time."""

from __future__ import annotations

import io
import stat
import zipfile
from pathlib import Path

from ...core.files import write
from ...formats.frontmatter import name_in
from .package import Package


def write_zip(package: Package, path: Path) -> None:
    top, buffer = name_in(package.text) or package.name, io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in package.files:
            entry = zipfile.ZipInfo(f"{top}/{package.relative(file)}")
            mode = 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | mode) << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    write(path, buffer.getvalue())
