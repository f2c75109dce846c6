"""Reads a file or folder of cases into drafts, and reports all that they have no place for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ....core.errors import AissertError, collecting
from ....core.files import shown
from ....formats.fields import Diagnostics
from ....formats.records import INPUTS, NAME_THE_INPUT, Columns, Document, Record, read_document
from ....grading.replies import brief
from ..draft import Draft, as_text, quoted
from ..names import Names, slug
from .attachments import roots_of
from .cases import SharedSettings, dialect_of, map_case
from .plugin_evals import case_folders, map_folder

_PLUGIN_EVAL = "claude plugin eval"


@dataclass(frozen=True)
class CaseSource:
    """The drafts from one file or folder. `skill` is the name that it gives, if any."""

    dialect: str
    drafts: list[Draft]
    skill: str = ""


def read_source(path: Path, diagnostics: Diagnostics, columns: Columns) -> CaseSource:
    folders, file = case_folders(path), _file_at(path)
    if path.is_dir() and not (folders or file.is_file()):
        raise AissertError(
            f"{shown(path)}: holds no evals.json and no `claude plugin eval` case. Give the file "
            "of cases; for pairs of inputs and answers, run `golden draft`."
        )
    source = _read_folders(folders) if folders else None
    if source and file.is_file() and file != path:
        diagnostics.warnings.append(
            f"{shown(file)}: is not read with the folder. Import it by name."
        )
    source = source or _read_file(file, diagnostics, columns)
    if not source.drafts:
        names = ", ".join(f'"{name}"' for name in (*INPUTS[:5], "vars"))
        raise AissertError(
            f"{shown(path)}: holds no case with an input. Give each one of {names}. "
            + NAME_THE_INPUT
        )
    _name(source.drafts, slug(file.stem) or "case")
    diagnostics.warnings += _warnings(source.drafts, shown(path))
    return source


def _file_at(path: Path) -> Path:
    """The file to read: `path` itself, or the evals.json of a skill's folder or its evals/."""
    if not path.is_dir():
        return path
    return (path / "evals" if (path / "evals").is_dir() else path) / "evals.json"


def _read_folders(folders: Sequence[Path]) -> CaseSource:
    drafts: list[Draft] = []
    problems: list[str] = []
    for folder in folders:
        with collecting(problems):
            draft = map_folder(folder)
            if not draft.snapshot:
                raise AissertError(f"{draft.place}: has no prompt. Write it in prompt.md.")
            drafts.append(draft)
    if problems:
        raise AissertError(*problems)
    return CaseSource(_PLUGIN_EVAL, drafts)


def _read_file(path: Path, diagnostics: Diagnostics, columns: Columns) -> CaseSource:
    document = read_document(path, columns)
    _check_columns(document, columns, shown(path))
    diagnostics.warnings += document.warnings
    head = document.head
    skill = as_text(head.take("skill_name", "skill") or "").strip()
    defaults = head.take("defaultTest") if isinstance(head.data.get("defaultTest"), dict) else {}
    setting = SharedSettings(skill, roots_of(path), defaults or {}, columns)
    diagnostics.warnings += [
        f"{shown(path)}: {key}: {quoted(value)} has no place in a golden set, and is left out."
        for key, value in head.rest.items()
        if key != "$schema"
    ]
    drafts, dialects = [], set()
    for place, value in document.cases:
        keys = value if isinstance(value, dict) else {}
        record = Record(keys, place, document.is_table)
        if (draft := map_case(record, setting)).snapshot:
            drafts.append(draft)
            dialects.add(dialect_of(record))
        else:
            diagnostics.warnings.append(f"{place}: has no input, and is left out: {quoted(value)}")
    is_evals = "evals.json" in dialects or head.has("evals", "skill_name")
    return CaseSource("evals.json" if is_evals else " and ".join(sorted(dialects)), drafts, skill)


def _check_columns(document: Document, columns: Columns, where: str) -> None:
    keys = {key: None for _, case in document.cases if isinstance(case, dict) for key in case}
    for name in (columns.input, columns.answer):
        if name and keys and not Record(keys).has(name):
            raise AissertError(f'{where}: has no column "{name}". Give one of: {", ".join(keys)}.')


def _name(drafts: Sequence[Draft], stem: str) -> None:
    names = Names()
    for number, draft in enumerate(drafts, 1):
        given = draft.id
        draft.id = names.take(slug(given) or f"{stem}-{number:03}")
        if given not in ("", draft.id, draft.key):
            draft.notes["original_id"] = given
            draft.problems.append(f"the id {quoted(given)} is taken, or is no safe file name.")


def _warnings(drafts: Sequence[Draft], where: str) -> Iterator[str]:
    extras: dict[str, dict[str, None]] = defaultdict(dict)
    firsts: dict[str, Draft] = {}
    for draft in drafts:
        content = as_text({**draft.to_json(), "id": "", "notes": ""})
        if (first := firsts.setdefault(content, draft)) is not draft:
            yield f"{draft.place}: repeats {first.id}, which would count twice. Delete {draft.id}."
        yield from (f"{draft.place}, now {draft.id}: {problem}" for problem in draft.problems)
        for key, value in draft.extras.items():
            extras[key][quoted(value)] = None
    for key, values in extras.items():
        yield f"{where}: {key}: is not scored, and is kept in the items' notes: {brief([*values])}"


def unanswered(drafts: Sequence[Draft]) -> str:
    """Names the drafts that hold nothing but an input, and the likely reason; blank if none."""
    empty = [draft for draft in drafts if draft.is_empty]
    if not empty:
        return ""
    cause = f"these cases have no answer and nothing to score: {brief([d.id for d in empty])}."
    spare = dict.fromkeys(key for draft in empty for key in draft.extras)
    if "should_trigger" in spare:
        return f"{cause} A set of queries and should_trigger is for `aissert trigger`."
    if spare and len(empty) == len(drafts):
        names = " or ".join(map(quoted, spare))
        return f"{cause} If {names} holds good answers, name it with --answer-column."
    return cause
