"""Finished runs, opened from their folders to be compared."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.errors import AissertError
from ...core.files import shown
from ...core.report import Report
from ...report.gates import undecided
from ...runs.folder import is_run
from ...runs.ledger import Ledger
from .compare import Side, compare, paired_items, with_comparison
from .faults import doubted
from .recording import Question, Recording
from .score import Score, score
from .spec import EVAL, load_spec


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
    errors = _doubts(old, new) if undecided(report.gates) else ()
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
    try:
        return _compared(scored, _earlier_run((folder / against).resolve()))
    except AissertError as error:
        errors = (*scored.report.errors, *error.problems)
        return replace(scored, report=replace(scored.report, errors=errors))


def _earlier_run(folder: Path) -> Score:
    if not is_run(folder):
        raise AissertError(
            f"{shown(folder)}: is not a run folder, and this run is compared with it. "
            "Give --against the earlier run's folder."
        )
    return open_run(folder)


def _compared(scored: Score, earlier: Score) -> Score:
    this = replace(scored, side=replace(scored.side, name="this run"))
    if this.side.spec.shard and not paired_items(earlier.side, this.side):
        return scored  # it was dealt only new items; `merge` compares the rest
    report = with_comparison(scored.report, compare_runs(earlier, this))
    if report.errors or not undecided(report.gates):
        return replace(scored, report=report)
    return replace(
        scored,
        report=replace(report, errors=_doubts(earlier.side, this.side)),
        to_repeat=frozenset(question.key for question in _doubted(this.side)),
    )


def _doubted(side: Side) -> list[Question]:
    return doubted(q for group in side.groups.values() for o in group for q in o.trial.questions)


def _doubts(*sides: Side) -> tuple[str]:
    names = " and ".join(side.name for side in sides if _doubted(side))
    return (
        f"Whether there is a loss depends on unverified facts in {names}, whose quotes are not in "
        "the text. Running `eval --against` again asks its own afresh. For an earlier run's, judge "
        "its outputs again with `eval --outputs RUN/outputs`, and compare with that run.",
    )
