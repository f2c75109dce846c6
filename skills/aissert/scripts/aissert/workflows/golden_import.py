"""Converts another tool's cases into the items of a golden set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report, Table, about_input
from ..formats.fields import Diagnostics
from ..formats.records import Columns
from ..report.numbers import counted
from ..suites.cases.draft import CRITERION, FACT, FORBIDDEN, Draft
from ..suites.cases.names import Names
from ..suites.cases.source import CaseSource
from .authoring.import_paths import read_sources
from .authoring.imported import drafts_of, unanswered
from .golden_place import Place, PlaceOptions, find_place, next_step

_COLUMNS = ("facts", "criteria", "forbidden", "checks", "files", "answers")
_CONTEXT = "Context is kept in the items, but a skill sees only the input. Add there what it needs."
_KEPT = "What is left out of a case is kept in its item's notes."


@dataclass(frozen=True)
class ImportOptions:
    """What to import, and where to. `columns` are the files' names for the input and the answer."""

    files: tuple[Path, ...]
    place: PlaceOptions = field(default_factory=PlaceOptions)
    columns: Columns = field(default_factory=Columns)


@dataclass(frozen=True)
class _Batch:
    """All that goes into one set."""

    place: Place
    sources: Sequence[CaseSource]
    drafts: list[Draft]


def import_cases(options: ImportOptions, caller: Caller) -> Outcome:
    diagnostics, given = Diagnostics(), options.place
    has_target = bool(given.target_skill or given.target_skill_file)
    sources = read_sources(
        options.files, options.columns, has_target or bool(given.out), diagnostics
    )
    groups = [sources] if has_target else _by_skill(sources, given)
    batches = [_batch(group, given, caller, diagnostics) for group in groups]
    if not (batches := [batch for batch in batches if batch.drafts]):
        raise AissertError(*diagnostics.warnings)
    folders = [shown(batch.place.store.folder) for batch in batches]
    if twice := [folder for folder, times in Counter(folders).items() if times > 1]:
        raise AissertError(
            f"{twice[0]}: two skills have this name. Import each with its own --out."
        )
    for batch in batches:
        batch.place.store.refuse_clashes(batch.drafts)
    counts, notes = dict[str, dict[str, int]](), list[str]()
    for batch in batches:
        store = batch.place.store
        files = [file for source in batch.sources for file in source.files]
        batch.place.add(batch.drafts, files, diagnostics)
        prefix = f"{store.folder.name}/" if batches[1:] else ""
        counts |= {prefix + draft.id: _counts(draft) for draft in batch.drafts}
        notes += store.notes
    drafts = [draft for batch in batches for draft in batch.drafts]
    notes += [_CONTEXT] if any(draft.context for draft in drafts) else []
    notes += [_KEPT] if any({"unmapped", "left_out"} & {*draft.notes} for draft in drafts) else []
    rows = tuple((name, *map(str, row.values())) for name, row in counts.items())
    dialect = " and ".join(sorted({source.dialect for source in sources}))
    report = Report(
        "golden",
        f"{counted(len(counts), 'item')} imported from {dialect} into {', '.join(folders)}",
        notes=tuple(notes),
        cases=tuple(CaseResult(name, "pass", row) for name, row in counts.items()),
        tables=(Table("Items", ("id", *_COLUMNS), rows),),
        warnings=about_input(diagnostics.warnings),
        details={"folder": folders[0], "folders": folders, "format": dialect},
    )
    return Outcome(report, [next_step(batch.place.store.load()) for batch in batches])


def _by_skill(sources: Sequence[CaseSource], given: PlaceOptions) -> list[Sequence[CaseSource]]:
    """Cases that name no skill go with the others, if those are all for one."""
    groups: dict[object, list[CaseSource]] = {}
    for source in sources:
        folder = source.skill_folder
        groups.setdefault(folder.resolve() if folder else source.skill, []).append(source)
    if len(groups.keys() - {""}) < 2:
        return [sources]
    if given.out or "" in groups:
        names = ", ".join(group[0].skill or shown(group[0].path) for group in groups.values())
        raise AissertError(
            f"These cases are for several skills ({names}), and a set is for one. Give only the "
            "skills' folders and no --out, to get a set for each; or give --target-skill."
        )
    return [*groups.values()]


def _batch(
    sources: Sequence[CaseSource], given: PlaceOptions, caller: Caller, diagnostics: Diagnostics
) -> _Batch:
    names, drafts = Names(), list[Draft]()
    for source in sources:
        drafts += (own := drafts_of(source, names, diagnostics))
        if lack := unanswered(own):
            mend = "Facts can be added in `golden review`."
            diagnostics.warnings.append(f"{shown(source.path)}: {lack} {mend}")
    first = max(sources, key=lambda source: (bool(source.skill_folder), bool(source.skill)))
    if not (given.target_skill or given.target_skill_file):
        given = replace(given, target_skill_file=first.skill_folder)
    paths = [source.path for source in sources]
    return _Batch(find_place(given, paths, first.skill, caller.folder), sources, drafts)


def _counts(draft: Draft) -> dict[str, int]:
    kinds = Counter(kind for kind, _ in set(draft.statements))
    rest = (
        len(draft.checks) + len(draft.oracles),
        len(draft.files) + len(draft.inline_files),
        int(bool(draft.answer)),
    )
    return dict(zip(_COLUMNS, (kinds[FACT], kinds[CRITERION], kinds[FORBIDDEN], *rest)))
