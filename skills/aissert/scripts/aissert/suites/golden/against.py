"""Opens finished runs, and compares a run with the earlier one that `--against` names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...core.errors import AissertError
from ...core.files import shown
from ...core.report import Report
from ...grading.faults import Fault, deciding_denials, doubted, to_repeat
from ...report.gates import undecided
from ...runs.exchange import Exchange
from ...runs.folder import is_run
from ...runs.recording import Recording, open_recording
from .compare import Side, compare, paired_items, with_comparison
from .models import score_models
from .next_step import next_step
from .score import ScoredRun, score
from .spec import EARLIER, Spec, read_spec


def open_run(folder: Path) -> ScoredRun:
    """A run of a golden set whose figures can be trusted."""
    recording = open_recording(folder)
    scored = _scored(read_spec(recording), recording)
    if not scored.variants:
        raise AissertError(*(f"{shown(folder)}: has no result: {e}" for e in scored.report.errors))
    return scored


def _scored(spec: Spec, recording: Recording) -> ScoredRun:
    if spec.models:
        return score_models(spec, recording.exchanges)
    scored = score(spec, recording.exchanges)
    return replace(scored, report=replace(scored.report, next_step=next_step(scored, recording)))


def open_side(folder: Path) -> Side:
    return open_run(folder).side(folder.resolve().name)


def compare_runs(before: Side, after: Side, later: Report) -> Report:
    """`later` is the report of `after`, whose outputs the comparison shows."""
    if before.name == after.name:
        before = replace(before, name=f"{before.name} (A)")
        after = replace(after, name=f"{after.name} (B)")
    report = compare(before, after)
    cases = {case.id: case for case in report.cases}
    panels = tuple(
        replace(panel, case=case, summary=f"{case.message or 'no loss'}; now {panel.summary}")
        for panel in later.panels
        for case in [cases[panel.case.id]]
    )
    errors = _doubts(before, after) if undecided(report.gates) else ()
    return replace(report, panels=panels, errors=errors)


def score_against(spec: Spec, recording: Recording) -> ScoredRun:
    """The run's score and, if it was made with `--against`, its comparison with that run."""
    scored, against = _scored(spec, recording), recording.paths.get("against")
    if not (against and scored.variants):
        return scored
    try:
        return _compared(scored, _earlier_side(against))
    except AissertError as error:
        errors = (*scored.report.errors, *error.problems)
        return replace(scored, report=replace(scored.report, errors=errors))


def _earlier_side(folder: Path) -> Side:
    if not is_run(folder):
        raise AissertError(
            f"{shown(folder)}: is not a run folder, and this run is compared with it. "
            "Give --against the earlier run's folder."
        )
    return open_side(folder)


def _compared(scored: ScoredRun, earlier: Side) -> ScoredRun:
    this = scored.side("this run")
    if this.spec.shard and not paired_items(earlier, this):
        return scored  # it was dealt only new items; `merge` compares the rest
    regraded = _as_regraded(earlier, scored)
    comparison = compare_runs(regraded or earlier, this, scored.report)
    if regraded:
        note = f"{earlier.name} had other judges, so this run's judges graded its evidence again."
        comparison = replace(comparison, notes=(note, *comparison.notes))
    report = with_comparison(scored.report, comparison)
    if report.errors or not undecided(report.gates):
        return replace(scored, report=report)
    report = replace(report, errors=_doubts(regraded or earlier, this))
    own = (this, regraded) if regraded else (this,)
    again = [*(e for side in own for e in _doubted(side)), *to_repeat(_denials(this))]
    return replace(scored, report=report, to_repeat=again)


def _as_regraded(earlier: Side, scored: ScoredRun) -> Side | None:
    """The earlier run under this one's judges, if this run graded exactly those trials again."""
    again = scored.side(earlier.name, EARLIER)
    paired = paired_items(earlier, again)
    if not again.groups or _identities(again, paired) != _identities(earlier, paired):
        return None
    hashes = {**earlier.spec.hashes, "prompts": scored.spec.hashes["prompts"]}
    spec = replace(earlier.spec, hashes=hashes, judge=scored.spec.judge, canary=scored.spec.canary)
    return replace(again, spec=spec)


def _identities(side: Side, items: list[str]) -> Mapping[str, list[str]]:
    return {item: [o.trial.identity for o in side.groups.get(item, ())] for item in items}


def _doubted(side: Side) -> list[Exchange]:
    return doubted(e for group in side.groups.values() for o in group for e in o.trial.exchanges)


def _denials(*sides: Side) -> list[Fault]:
    outputs = (output for side in sides for group in side.groups.values() for output in group)
    return deciding_denials("Whether there is a loss depends on", outputs)


def _doubts(*sides: Side) -> tuple[str, ...]:
    messages = [fault.message for fault in _denials(*sides)]
    if names := " and ".join(side.name for side in sides if _doubted(side)):
        messages.append(
            f"Whether there is a loss depends on unverified facts in {names}, whose quotes are not "
            "in the text. Running `eval --against` again asks its own afresh. For an earlier "
            "run's, judge it again with `eval --regrade RUN`, and compare with that run."
        )
    return tuple(messages) or ("Whether there is a loss depends on facts that no judge has read.",)
