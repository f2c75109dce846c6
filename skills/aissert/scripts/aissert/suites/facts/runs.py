"""Finished runs, opened from their folders to be compared."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.errors import AissertError
from ...core.files import shown
from ...core.report import Report
from ...engine.ledger import Ledger
from ...report.gates import undecided
from .compare import compare, with_comparison
from .recording import Recording
from .score import Score, score
from .spec import EVAL, load_spec

_DOUBTFUL = (
    "Whether there is a loss depends on unverified facts, whose quotes are not in the text. "
    "Record again, perhaps with another --judge-model."
)


def open_run(folder: Path, name: str = "") -> Score:
    """A run of a golden set whose figures can be trusted."""
    spec = load_spec(folder)
    if spec.kind != EVAL:
        raise AissertError(f"{shown(folder)}: is a {spec.kind} run. Give a run of `eval`.")
    scored = score(Recording(spec, Ledger(folder)))
    if not scored.side.groups:
        raise AissertError(*(f"{shown(folder)}: has no result: {e}" for e in scored.report.errors))
    return replace(scored, side=replace(scored.side, name=name or folder.resolve().name))


def compare_runs(before: Score, after: Score) -> Report:
    old, new = before.side, after.side
    if old.name == new.name:
        old, new = replace(old, name=f"{old.name} (A)"), replace(new, name=f"{new.name} (B)")
    report = compare(old, new)
    errors = (_DOUBTFUL,) * undecided(report.gates)
    cases = {case.id: case for case in report.cases}
    panels = tuple(
        replace(panel, case=case, summary=f"{case.message or 'no loss'}; now {panel.summary}")
        for panel in after.report.panels
        for case in [cases[panel.case.id]]
    )
    return replace(report, panels=panels, errors=errors)


def score_against(recording: Recording, folder: Path) -> Score:
    """The run's score and, if it was made with `--against`, its comparison with that run."""
    scored, against = score(recording), recording.spec.paths.get("against")
    if not (against and scored.side.groups):
        return scored
    report = scored.report
    try:
        this = replace(scored, side=replace(scored.side, name="this run"))
        report = with_comparison(report, compare_runs(open_run((folder / against).resolve()), this))
        errors = report.errors or (_DOUBTFUL,) * undecided(report.gates)
    except AissertError as error:
        errors = (*report.errors, *error.problems)
    return replace(scored, report=replace(report, errors=errors))
