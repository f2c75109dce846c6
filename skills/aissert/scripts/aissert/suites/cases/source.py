"""Reads a file or folder of cases into drafts, for an import or for a run where they lie."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...formats.fields import Diagnostics
from ...formats.records import INPUTS, Columns, Record
from ...formats.text import read_text
from ...grading.replies import brief
from .attachments import roots_of
from .draft import Draft, as_text, quoted
from .find import cases_below, evals_folder, plugin_root, suite_at
from .owners import SkillNames, gives_way, names_of, owner_of, stale_name
from .plugin_evals import map_folder
from .promptfoo import read_config
from .promptfoo_files import LinkedFiles
from .records import SharedSettings, dialect_of, map_case
from .shared_folder import cases_for, skills_in

_PLUGIN_EVAL = "claude plugin eval"
NO_COLUMNS = Columns(mend="")


@dataclass(frozen=True)
class CaseSource:
    """The drafts from one file or folder, with the ids that it gives them, which may be blank.

    `skill` is the name of the skill that they are for, and `skill_folder` its place, if known.
    `files` are all that was read, and `extras` the keys beside the cases that mean nothing here.
    """

    path: Path
    dialect: str
    drafts: list[Draft]
    files: tuple[Path, ...]
    skill: str = ""
    skill_folder: Path | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)

    @property
    def for_eval(self) -> list[Draft]:
        return [draft for draft in self.drafts if not draft.is_for_trigger]


def read_source(
    path: Path, diagnostics: Diagnostics, columns: Columns = NO_COLUMNS, skill: Path | None = None
) -> CaseSource:
    """`path` is a file, or holds cases of `claude plugin eval`. `skill` is the one to test."""
    if suite := suite_at(path):
        return _read_folders(path, suite, diagnostics, skill or owner_of(path, ""))
    before = len(diagnostics.warnings)
    source = _read_file(path, diagnostics, columns, skill)
    if not source.drafts:
        names = ", ".join(f'"{name}"' for name in (*INPUTS[:5], "vars"))
        lack = f"{shown(path)}: holds no case with an input. Give each one of {names}."
        raise AissertError(f"{lack} {columns.mend}".rstrip(), *diagnostics.warnings[before:])
    return source


def _read_folders(
    path: Path, suite: Path, diagnostics: Diagnostics, skill: Path | None
) -> CaseSource:
    names, root = names_of(skill) if skill else SkillNames(), skill and plugin_root(skill)
    skills = skills_in(root) if root else ()
    folders: Iterable[str] = cases_below(suite)
    if root and skills[1:] and suite.resolve().is_relative_to(evals_folder(root).resolve()):
        folders, unclaimed = cases_for(names, skills, suite.resolve(), evals_folder(root).resolve())
        if unclaimed:
            diagnostics.warnings.append(
                f"{shown(path)}: these cases name none of the plugin's skills, and are left out: "
                f"{', '.join(unclaimed)}. Give each its skill's name as a tag."
            )
    drafts, problems = list[Draft](), list[str]()
    for folder in folders:
        with collecting(problems):
            drafts.append(map_folder(Path(folder), names, skills))
    if problems:
        raise AissertError(*problems)
    if drafts and (suite / "mocks").is_dir():
        diagnostics.warnings.append(
            f"{shown(suite / 'mocks')}: is not used, so a case that needs it may fail. "
            'Give those servers their replies under "mcp".'
        )
    return CaseSource(path, _PLUGIN_EVAL, drafts, (suite,), names.name, skill)


def _read_file(
    path: Path, diagnostics: Diagnostics, columns: Columns, skill: Path | None
) -> CaseSource:
    files, where = LinkedFiles(path), shown(path)
    document = files.document(path, columns)
    diagnostics.warnings += document.warnings
    entries, head = [*files.entries(document, columns, diagnostics.warnings)], document.head
    records = [
        Record(e.value if isinstance(e.value, dict) else {}, e.place, e.is_row) for e in entries
    ]
    _check_columns(records, columns, where)
    named = as_text(head.take("skill_name", "skill") or "").strip()
    skill = skill or owner_of(path, named)
    names = names_of(skill) if skill else SkillNames(named.rpartition(":")[2])
    stale = stale_name(names, named, records, skill)
    if stale and skill:
        diagnostics.warnings.append(gives_way(where, stale, names))
    config = read_config(head, files)
    setting = SharedSettings(path, names.also(stale), roots_of(path), config, columns)
    drafts, dialects, problems = list[Draft](), set(), list[str]()
    for record, entry in zip(records, entries):
        with collecting(problems):
            if made := [
                draft for draft in map_case(record, setting, entry.folder) if draft.snapshot
            ]:
                drafts += made
                dialects.add("promptfoo" if config.is_given else dialect_of(record))
            else:
                lack = f"{entry.place}: has no input, and is left out: {quoted(entry.value)}"
                diagnostics.warnings.append(lack)
    if problems:
        raise AissertError(*problems)
    is_evals = "evals.json" in dialects or head.has("evals", "skill_name")
    dialect = "evals.json" if is_evals else " and ".join(sorted(dialects))
    extras = {key: value for key, value in head.rest.items() if key != "$schema"}
    name = names.name if skill and named not in names else named
    return CaseSource(
        path, dialect, drafts, _less_the_skills(files.read, skill), name, skill, extras
    )


def _less_the_skills(read: Sequence[Path], skill: Path | None) -> tuple[Path, ...]:
    """A linked file that the skill names, such as its schema, is the skill's and no answer."""
    text = f"SKILL.md {read_text(skill / 'SKILL.md')}" if skill and read[1:] else ""
    return (*dict.fromkeys((read[0], *(file for file in read[1:] if file.name not in text))),)


def _check_columns(records: Sequence[Record], columns: Columns, where: str) -> None:
    keys = {key: None for record in records for key in record.data}
    for name in (columns.input, columns.answer):
        if name and keys and not Record(keys).has(name):
            raise AissertError(f'{where}: has no column "{name}". Give one of: {", ".join(keys)}.')


def spare_keys(drafts: Sequence[Draft]) -> Iterator[tuple[str, str]]:
    """Each key of the cases that means nothing here, with some of its values."""
    extras: dict[str, dict[str, None]] = defaultdict(dict)
    for draft in drafts:
        for key, value in draft.extras.items():
            extras[key][quoted(value)] = None
    return ((key, brief([*values])) for key, values in extras.items())


def left_to_trigger(source: CaseSource, drafts: Sequence[Draft]) -> str:
    """Says that those drafts are left out, and how to run them."""
    skill = shown(source.skill_folder) if source.skill_folder else "SKILL"
    names = ", ".join(draft.id or quoted(draft.snapshot[:40]) for draft in drafts)
    return (
        f"{shown(source.path)}: these cases are about whether the skill fires, and are left out "
        f"with their checks, since `eval` always invokes it: {names}. "
        f"Run them with `aissert trigger {skill} --queries {shown(source.path)}`."
    )
