"""Inputs with known-good answers, for `golden draft`: pairs of files, or any table."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...formats.fields import Diagnostics
from ...formats.records import SUFFIXES, Columns
from ...formats.text import is_litter, read_text
from ...grading.items import Item
from ...suites.cases.draft import Draft
from ...suites.cases.names import Names, slug
from ...suites.cases.source import read_source
from .imported import drafts_of, unanswered

_INPUT, _ANSWER = "input", "answer"
_ROLES = {
    **dict.fromkeys(("input", "in", "prompt", "question", "request"), _INPUT),
    **dict.fromkeys(("answer", "out", "output", "expected", "reference", "response"), _ANSWER),
}
_LAYOUT = "Name them NAME.input.txt and NAME.answer.txt, or put them in inputs/ and answers/."


def read_examples(
    sources: Sequence[Path], columns: Columns, diagnostics: Diagnostics
) -> list[Draft]:
    if len(sources) == 1 and sources[0].is_file() and not _role(Path(sources[0].name))[0]:
        return _read_table(sources[0], columns, diagnostics)
    files: list[tuple[Path, Path]] = []
    for source in sources:
        if source.is_dir():
            files += _files_below(source)
        elif source.exists():
            folder = source.parent.name if _role(Path(source.parent.name, "x"))[0] else ""
            files.append((source, Path(folder, source.name)))
        else:
            diagnostics.errors.append(f"{shown(source)}: no such file. Check the path.")
    drafts: list[Draft] = []
    for example, pair in _pairs(files, diagnostics).items():
        with collecting(diagnostics.errors):
            drafts += _read(example, pair, columns, diagnostics)
    if sources and not (drafts or diagnostics.errors):
        diagnostics.errors.append(f"{shown(sources[0])}: holds no input with its answer. {_LAYOUT}")
    diagnostics.raise_errors()
    return drafts


def _files_below(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Each file and its name from there. A folder such as inputs/ is part of that name."""
    start = Path(folder.name if _role(Path(folder.name, "x"))[0] else "")
    for path in sorted((*folder.glob("*"), *folder.glob("*/*"))):
        name = path.relative_to(folder)
        if path.is_file() and not any(p.startswith(".") or is_litter(p) for p in name.parts):
            yield path, start / name


def _role(name: Path) -> tuple[str, str]:
    """A file's role and its example's name: "a.input.txt" is the input of "a"."""
    folders = [part for part in name.parent.parts if part.lower().removesuffix("s") not in _ROLES]
    words = re.split(r"[._ -]+", name.name if name.suffix[1:].lower() in _ROLES else name.stem)
    for part in name.parent.parts:
        if part not in folders:
            return _ROLES[part.lower().removesuffix("s")], "-".join((*folders, *words))
    for index in (-1, 0):
        told = re.fullmatch(r"([a-z]+)(\d*)", words[index].lower())
        if told and told[1] in _ROLES:
            words[index] = told[2]
            return _ROLES[told[1]], "-".join(filter(None, (*folders, *words)))
    return "", "-".join((*folders, *words))


def _pairs(
    files: Iterable[tuple[Path, Path]], diagnostics: Diagnostics
) -> dict[str, dict[str, Path]]:
    """Each example's files by role. A file whose name tells none has the role ""."""
    examples: dict[str, dict[str, Path]] = defaultdict(dict)
    for path, name in dict.fromkeys(files):
        role, example = _role(name)
        if not role and role in examples[example]:
            example = str(path)
        if (first := examples[example].setdefault(role, path)) != path:
            diagnostics.errors.append(
                f"{shown(path)}: is the same {role} as {shown(first)}. Keep one."
            )
    return examples


def _read(
    example: str, pair: dict[str, Path], columns: Columns, diagnostics: Diagnostics
) -> Iterator[Draft]:
    if pair.keys() == {"", _ANSWER}:  # a.txt beside a.expected.txt
        pair = {_INPUT: pair[""], _ANSWER: pair[_ANSWER]}
    if pair.keys() >= {_INPUT, _ANSWER}:
        paths = [pair.pop(role) for role in (_INPUT, _ANSWER)]
        texts = [read_text(path).strip() for path in paths]
        if not all(texts):
            raise AissertError(f"{shown(paths[texts.index('')])}: is blank. Fill it in.")
        yield Draft(shown(paths[0]), slug(example) or "example", "", texts[0], texts[1])
    for role, path in pair.items():
        if path.suffix.lower() in SUFFIXES:
            yield from _read_table(path, columns, diagnostics)
        elif role:
            lacking = _ANSWER if role == _INPUT else _INPUT
            raise AissertError(f"{shown(path)}: has no {lacking} beside it. {_LAYOUT}")
        else:
            diagnostics.warnings.append(
                f"{shown(path)}: is neither an input nor an answer. {_LAYOUT}"
            )


def _read_table(path: Path, columns: Columns, diagnostics: Diagnostics) -> list[Draft]:
    """The drafts in a table. A row without an answer is left out until it has one."""
    source = read_source(path, diagnostics, replace(columns, outputs_are_good=True))
    drafts = drafts_of(source, Names(), diagnostics)
    filled = [draft for draft in drafts if not draft.is_empty]
    if lack := unanswered(drafts):
        message = f"{shown(path)}: {lack} They are left out until they have an answer."
        if not filled:
            raise AissertError(message)
        diagnostics.warnings.append(message)
    return filled


def unwritten(
    drafts: Sequence[Draft], items: Sequence[Item], diagnostics: Diagnostics
) -> list[Draft]:
    """The drafts that the set lacks, under ids that it has not used."""
    given = {(draft.snapshot, draft.answer) for draft in drafts}
    held = {(item.snapshot, item.answer) for item in items}
    others = {item.snapshot: item for item in items if (item.snapshot, item.answer) not in given}
    names, fresh = Names(item.id for item in items), []
    for draft in (draft for draft in drafts if (draft.snapshot, draft.answer) not in held):
        if other := others.get(draft.snapshot):
            diagnostics.warnings.append(
                f"{draft.place}: the item {other.id} has this input with another answer, and stays "
                "as it is. Delete its file to draft it again."
            )
        else:
            fresh.append(replace(draft, id=names.take(draft.id)))
    return fresh
