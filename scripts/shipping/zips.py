"""Builds a host's zip. The same files give the same bytes."""

from __future__ import annotations

import argparse
import io
import stat
import zipfile
from pathlib import Path

from aissert.core.files import shown

from . import ROOT
from .contents import Host, contents
from .versions import current_version

DIST = ROOT / "dist"
_UNIX = 3


def main(host: Host) -> None:
    parser = argparse.ArgumentParser(description=f"Build the plugin zip for {host.title}.")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--output", type=Path, metavar="FILE", help=f"default: dist/{host.stem}-<version>.zip")
    add("--check", action="store_true", help="check the files and versions; write nothing")
    args = parser.parse_args()
    if args.check:
        print(f"{file_name(host)} would hold {len(contents(host))} files.")
    else:
        print(shown(build(host, args.output or DIST / file_name(host))))


def file_name(host: Host, label: str = "") -> str:
    return f"{host.stem}-{current_version()}{label}.zip"


def build(host: Host, output: Path) -> Path:
    names = contents(host)
    current_version()  # raises if the fields disagree
    buffer = io.BytesIO()
    # Stored, not deflated: builds of zlib differ in their output.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
        for name in names:
            data = (ROOT / name).read_bytes().replace(b"\r\n", b"\n")
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if data[:2] == b"#!" else 0o644)) << 16
            archive.writestr(entry, data)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(buffer.getvalue())
    return output
