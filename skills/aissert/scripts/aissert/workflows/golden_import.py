"""Converts another tool's cases into the items of a golden set."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..core.caller import Caller
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report, Table, about_input
from ..formats.fields import Diagnostics
from ..formats.records import Columns
from ..report.numbers import counted
from .authoring.draft import CRITERION, FACT, FORBIDDEN, Draft
from .authoring.importing.source import read_source, unanswered
from .golden_place import PlaceOptions, find_place, next_step

_COLUMNS = ("facts", "criteria", "forbidden", "checks", "files", "answers")
_CONTEXT = "Context is kept in the items, but a skill sees only the input. Add there what it needs."


@dataclass(frozen=True)
class ImportOptions:
    """What to import, and where to. `columns` are the file's names for the input and the answer."""

    file: Path
    place: PlaceOptions = field(default_factory=PlaceOptions)
    columns: Columns = field(default_factory=Columns)


def import_cases(options: ImportOptions, caller: Caller) -> Outcome:
    diagnostics = Diagnostics()
    source = read_source(options.file, diagnostics, options.columns)
    if lack := unanswered(source.drafts):
        diagnostics.warnings.append(
            f"{shown(options.file)}: {lack} Facts can be added in `golden review`."
        )
    place = find_place(options.place, [options.file], source.skill, caller.folder)
    store, folder = place.store, shown(place.store.folder)
    place.add(source.drafts, diagnostics)
    counts = {draft.id: _counts(draft) for draft in source.drafts}
    rows = tuple((name, *map(str, row.values())) for name, row in counts.items())
    has_context = any(draft.context for draft in source.drafts)
    report = Report(
        "golden",
        f"{counted(len(counts), 'item')} imported from {source.dialect} into {folder}",
        notes=(*store.notes, _CONTEXT) if has_context else tuple(store.notes),
        cases=tuple(CaseResult(name, "pass", row) for name, row in counts.items()),
        tables=(Table("Items", ("id", *_COLUMNS), rows),),
        warnings=about_input(diagnostics.warnings),
        details={"folder": folder, "format": source.dialect},
    )
    return Outcome(report, [next_step(store.load())])


def _counts(draft: Draft) -> dict[str, int]:
    kinds = Counter(kind for kind, _ in set(draft.statements))
    rest = (
        len(draft.checks) + len(draft.oracles),
        len(draft.files) + len(draft.inline_files),
        int(bool(draft.answer)),
    )
    return dict(zip(_COLUMNS, (kinds[FACT], kinds[CRITERION], kinds[FORBIDDEN], *rest)))
