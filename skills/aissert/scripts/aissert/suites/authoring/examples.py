"""Inputs with known-good answers, for `golden draft`: pairs of files, or any table."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...formats.fields import Remarks
from ...formats.text import is_litter, read_text
from ..facts.items import Item
from .draft import Draft
from .importing.records import SUFFIXES
from .importing.source import read_source
from .names import Names, slug
from .review import is_begun
from .store import Store

_INPUT, _ANSWER = "input", "answer"
_ROLES = {
    **dict.fromkeys(("input", "in", "prompt", "question", "request"), _INPUT),
    **dict.fromkeys(("answer", "out", "output", "expected", "reference", "response"), _ANSWER),
}
_LAYOUT = "Name them NAME.input.txt and NAME.answer.txt, or put them in inputs/ and answers/."


def read_examples(sources: Sequence[Path], remarks: Remarks) -> list[Draft]:
    drafts: list[Draft] = []
    loose: list[tuple[Path, Path]] = []
    for source in sources:
        with collecting(remarks.errors):
            if source.is_dir():
                loose += _files_below(source)
            elif source.suffix.lower() in SUFFIXES:
                drafts += read_source(source, remarks, outputs_are_good=True).drafts
            else:
                read_text(source)
                loose.append((source, Path(source.name)))
    drafts += _pairs(loose, remarks)
    if sources and not (drafts or remarks.errors):
        remarks.errors.append(f"{shown(sources[0])}: holds no input with its answer. {_LAYOUT}")
    remarks.raise_errors()
    return drafts


def _files_below(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Each file and its name from there. A folder such as inputs/ is part of that name."""
    start = Path(folder.name if _role(Path(folder.name, "x"))[0] else "")
    for path in sorted((*folder.glob("*"), *folder.glob("*/*"))):
        name = path.relative_to(folder)
        if path.is_file() and not any(p.startswith(".") or is_litter(p) for p in name.parts):
            yield path, start / name


def _role(name: Path) -> tuple[str, str]:
    """What the file is, and its example's name, which is its path less the word that tells."""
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
    return "", ""


def _pairs(files: Iterable[tuple[Path, Path]], remarks: Remarks) -> Iterator[Draft]:
    examples: dict[str, dict[str, Path]] = defaultdict(dict)
    for path, name in files:
        role, example = _role(name)
        if not role:
            remarks.warnings.append(f"{shown(path)}: is neither an input nor an answer. {_LAYOUT}")
        elif (first := examples[example].setdefault(role, path)) != path:
            remarks.errors.append(f"{shown(path)}: is the same {role} as {shown(first)}. Keep one.")
    for example, pair in examples.items():
        with collecting(remarks.errors):
            texts = {role: read_text(path).strip() for role, path in pair.items()}
            place = shown(next(iter(pair.values())))
            for role in (_INPUT, _ANSWER):
                if not texts.get(role):
                    raise AissertError(f"{place}: its {role} is missing or blank. {_LAYOUT}")
            yield Draft(place, slug(example) or "example", "", texts[_INPUT], texts[_ANSWER])


def unwritten(drafts: Sequence[Draft], items: Sequence[Item], store: Store, remarks: Remarks) -> list[Draft]:
    """The drafts that the set lacks. A new answer replaces an old one until its review begins."""
    given = {(draft.snapshot, draft.answer) for draft in drafts}
    held = {(item.snapshot, item.answer) for item in items}
    outdated = {item.snapshot: item for item in items if (item.snapshot, item.answer) not in given}
    names, fresh = Names(item.id for item in items), []
    for draft in drafts:
        if (draft.snapshot, draft.answer) in held:
            continue
        old = outdated.pop(draft.snapshot, None)
        if old is None:
            fresh.append(replace(draft, id=names.take(draft.id)))
        elif old.reviewed or is_begun(store.read(old.id)):
            remarks.warnings.append(
                f"{draft.place}: {old.id} has this input and holds reviewed work, so it stays as "
                "it is. Delete its file to draft it again."
            )
        elif draft.answer:
            fresh.append(replace(draft, id=old.id))
    return fresh


def enter(drafts: Sequence[Draft], store: Store) -> None:
    """An item that is there keeps all but its answer and the facts that came from that."""
    there = store.paths()
    for draft in (draft for draft in drafts if draft.id in there):
        data = store.read(draft.id)
        reference = data.get("reference") or {}
        if reference.get("answer"):
            reference["reference_facts"] = []
            data.pop("weights", None)
        store.save({**data, "reference": {**reference, "answer": draft.answer}})
    store.add([draft for draft in drafts if draft.id not in there])
