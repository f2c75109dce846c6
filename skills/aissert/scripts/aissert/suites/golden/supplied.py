"""Outputs that were made elsewhere, for `eval --outputs`."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...core.request import Usage
from ...formats.text import files_in, read_text
from ...grading.checks import checked_on
from ...grading.items import Item
from ...runs.exchange import ACCEPTED, Call
from ...runs.hiding import without_secrets
from .targets import Target

_SUFFIXES = (".md", ".txt", ".json")


def read_outputs(
    folder: Path, items: Sequence[Item], iterations: int | None
) -> dict[str, list[str]]:
    """Each item's outputs, from `<id>.md` or `<id>/<n>.md`. All items must have equally many."""
    if not folder.is_dir():
        raise AissertError(f"{shown(folder)}: is not a folder. Give --outputs the outputs' folder.")
    single = files_in(folder, _SUFFIXES)
    paths = {
        item.id: _numbered(folder / item.id) or [path for path in single if path.stem == item.id]
        for item in items
    }
    wanted = iterations or max(1, *map(len, paths.values()))
    outputs: dict[str, list[str]] = {}
    problems: list[str] = []
    for item, files in paths.items():
        with collecting(problems):
            if len(files) < wanted:
                raise AissertError(
                    f"{shown(folder)}: holds {len(files)} of {wanted} outputs for {item}. Add "
                    f"{item}.md or {item}/<n>.md, or narrow the run with --iterations or --item."
                )
            outputs[item] = [read_text(path) for path in files[:wanted]]
    if problems:
        raise AissertError(*problems)
    return outputs


def _numbered(folder: Path) -> list[Path]:
    """A run's own `outputs/` may be given, which holds those of its other variants too."""
    paths = files_in(folder, _SUFFIXES) if folder.is_dir() else []
    stems = {path.stem for path in paths}

    def is_a_variant(stem: str) -> bool:
        of_a_model = stem.startswith("with-") and stem.rpartition("-")[2] in stems
        return of_a_model or stem.startswith("without-")

    kept = [path for path in paths if not is_a_variant(path.stem)]
    return sorted(kept, key=lambda path: (len(path.stem), path.stem))


def answered(target: Target, outputs: Mapping[str, Sequence[str]]) -> Target:
    """The target, with its supplied output as the reply."""
    slot, now = target.request.slot, round(time.time(), 3)
    text = outputs[slot.case][slot.iteration - 1]
    call = Call(slot, "", ACCEPTED, text, None, None, Usage(), None, now)
    hidden = without_secrets(call, target.request, partial(checked_on, target.item))
    return replace(target, given=[hidden])
