"""The files that are derived from a recording."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..core.files import write
from ..core.report import Report
from ..core.secrets import hide
from . import html, junit, markdown, results

# The names that `output_path` and `made_files` give. Any other file there is the user's.
_OUTPUT = re.compile(r"outputs/[^/]+/(without-|with-[^/]+-)?[0-9]+(\.md|-files/.+)", re.DOTALL)
_RENDERERS = {
    "results.json": results.render,
    "report.md": markdown.render,
    "report.html": html.render,
    "junit.xml": junit.render,
}


def write_reports(report: Report, folder: Path) -> None:
    for name, render in _RENDERERS.items():
        write(folder / name, hide(render(report)))


def remove_reports(folder: Path) -> None:
    """Before a run goes on, so that one killed half-way leaves no old verdict behind."""
    for name in _RENDERERS:
        (folder / name).unlink(missing_ok=True)


def holds_reports(folder: Path) -> bool:
    """Whether aissert has written its reports here."""
    with suppress(OSError, ValueError, AttributeError):
        earlier = json.loads((folder / "results.json").read_bytes())
        return bool(earlier.keys() >= {"schema_version", "kind", "verdict"})
    return False


def foreign_report(folder: Path) -> str:
    """The name of a file that the reports would replace, if aissert did not write it."""
    names = () if holds_reports(folder) else _RENDERERS
    return next((name for name in names if (folder / name).exists()), "")


def write_outputs(outputs: Mapping[str, str | bytes], folder: Path) -> None:
    """What an earlier start wrote, and this one does not, is removed."""
    for path in list(folder.glob("outputs/*/**/*")):
        name = path.relative_to(folder).as_posix()
        is_ours = _OUTPUT.fullmatch(name) and path.is_file() and not _is_linked(path, folder)
        if is_ours and name not in outputs:
            path.unlink()
            with suppress(OSError):  # up to the first folder that holds something else
                for above in list(Path(name).parents)[:-2]:
                    (folder / above).rmdir()
    for name, content in outputs.items():
        if not _is_linked(folder / name, folder):
            write(folder / name, content)


def _is_linked(path: Path, folder: Path) -> bool:
    """A run folder may come from anyone, so nothing is written or removed through a link in it."""
    return not path.parent.resolve().is_relative_to(folder.resolve() / "outputs")
