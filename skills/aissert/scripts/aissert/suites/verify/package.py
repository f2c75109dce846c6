"""The skills and the plugin that a folder holds."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...core.errors import AissertError
from ...core.files import shown
from ...formats.frontmatter import Header, parse_header, split
from ...formats.text import read_text
from ..skill_files import PLUGIN_MANIFESTS, walk

ENTRY = "SKILL.md"


def files_under(folder: Path, outputs: Collection[Path]) -> tuple[Path, ...]:
    """The files that a host would get, less the `outputs` that this run itself writes."""
    below = [output for output in outputs if not folder.is_relative_to(output)]
    return tuple(sorted(f for f in walk(folder) if not any(map(f.is_relative_to, below))))


def is_plugin(folder: Path) -> bool:
    return any((folder / name).is_file() for name in PLUGIN_MANIFESTS)


@dataclass(frozen=True)
class Package:
    """One skill's folder. It goes by the folder's name, since its header may be at fault."""

    folder: Path
    files: tuple[Path, ...]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def plugin(self) -> Path | None:
        root = self.folder.parent.parent
        return root if self.folder.parent.name == "skills" and is_plugin(root) else None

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
    for pattern in (ENTRY, f"skills/*/{ENTRY}", f"*/{ENTRY}"):
        if entries := sorted(folder.glob(pattern)):
            return [Package(e.parent, files_under(e.parent, outputs)) for e in entries]
    if is_plugin(folder):
        return []
    raise AissertError(
        f"{shown(folder)}: holds no {ENTRY}. Give the folder of a skill or a plugin, "
        "or a verify.json that names one."
    )
