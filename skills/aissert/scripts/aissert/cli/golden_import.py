"""`golden import`."""

from __future__ import annotations

import argparse
from collections import Counter

from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report, Table, about_input
from ..formats.fields import Diagnostics
from ..report.numbers import counted
from ..workflows.authoring.draft import CRITERION, FACT, FORBIDDEN, Draft
from ..workflows.authoring.importing.source import read_source, unanswered
from . import golden_place, options

_COLUMNS = ("facts", "criteria", "forbidden", "checks", "files", "answers")
_CONTEXT = "Context is kept in the items, but a skill sees only the input. Add there what it needs."


def configure(parser: options.Parser) -> None:
    summary = "an evals.json; ragas, deepeval or promptfoo cases; a `claude plugin eval` folder"
    parser.add_argument("file", type=options.path, metavar="FILE", help=summary)
    golden_place.configure(parser)
    golden_place.add_columns(parser)


def run(args: argparse.Namespace) -> Outcome:
    diagnostics = Diagnostics()
    source = read_source(args.file, diagnostics, golden_place.columns_of(args))
    if lack := unanswered(source.drafts):
        diagnostics.warnings.append(
            f"{shown(args.file)}: {lack} Facts can be added in `golden review`."
        )
    place = golden_place.find_place(args, [args.file], source.skill)
    store, folder = place.store, shown(place.store.folder)
    place.add(source.drafts, diagnostics)
    counts = {draft.id: _counts(draft) for draft in source.drafts}
    rows = tuple((name, *map(str, row.values())) for name, row in counts.items())
    report = Report(
        "golden",
        f"{counted(len(counts), 'item')} imported from {source.dialect} into {folder}",
        notes=(*store.notes, *[_CONTEXT] * any(draft.context for draft in source.drafts)),
        cases=tuple(CaseResult(name, "pass", row) for name, row in counts.items()),
        tables=(Table("Items", ("id", *_COLUMNS), rows),),
        warnings=about_input(diagnostics.warnings),
        details={"folder": folder, "format": source.dialect},
    )
    return Outcome(report, [golden_place.next_step(store.load())])


def _counts(draft: Draft) -> dict[str, int]:
    kinds = Counter(kind for kind, _ in set(draft.statements))
    rest = (
        len(draft.checks) + len(draft.oracles),
        len(draft.files) + len(draft.inline_files),
        int(bool(draft.answer)),
    )
    return dict(zip(_COLUMNS, (kinds[FACT], kinds[CRITERION], kinds[FORBIDDEN], *rest)))
