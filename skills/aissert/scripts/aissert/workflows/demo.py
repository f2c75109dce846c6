"""Scores a recorded run of the example again, so that it needs no key and no network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..core.bundle import bundled
from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..core.report import Finding, Findings, Report
from ..core.request import PRECISION
from ..report.gates import verdict
from ..report.numbers import figure
from ..runs import runner
from ..runs.plan import Scored
from ..runs.recording import open_recording
from ..suites.golden.against import compare_runs, open_run
from ..suites.golden.compare import INVENTED, LOST
from ..suites.golden.findings import SIMILAR
from ..suites.golden.plan import holds_no_trials
from ..suites.golden.score import REPLAY, ScoredRun, score
from ..suites.golden.spec import read_spec
from .compare import CompareOptions, compare, written
from .gate_options import GateOptions
from .improve import report as improved
from .improve.stored import read_settings

_SHOWN = 3
_EDITED = "{} (edited)"


@dataclass(frozen=True)
class DemoOptions(GateOptions):
    regression: bool = False
    improve: bool = False
    run_dir: Path | None = None


def demo(options: DemoOptions, caller: Caller) -> Outcome:
    runs = bundled("golden/example") / "recordings"
    if (options.regression or options.improve) and (options.thresholds or options.gate_on):
        flag = "--improve" if options.improve else "--regression"
        raise AissertError(f"{flag} is a comparison, and has no thresholds. Drop them.")
    if options.improve:
        run = open_recording(bundled("golden/example-improve") / "recording")
        report = improved.score(read_settings(run), run.exchanges).report
        step = "Try it on your own skill: `aissert improve GOLDEN --dry-run`"
        return written(
            replace(report, notes=(REPLAY, *report.notes), next_step=step), options.run_dir
        )
    if options.regression:
        pair = CompareOptions(runs / "baseline", runs / "regressed", options.run_dir)
        return compare(pair, caller, notes=(REPLAY,))
    recording = open_recording(runs / "baseline")
    spec = options.gated(replace(read_spec(recording), replay=True))
    scored = score(spec, recording.exchanges)
    report = _with_a_sample(scored, open_run(runs / "regressed"))
    if not options.run_dir:
        hint = "Add --run-dir DIR to keep the reports, or --improve to see a skill mended."
        return Outcome(report, [hint])
    kept = replace(recording, folder=options.run_dir, settings=spec.to_json())
    return runner.copy(kept, Scored(report, scored.outputs), holds_no_trials)


def _with_a_sample(good: ScoredRun, worse: ScoredRun) -> Report:
    """The example passes, so what aissert finds is shown on a worse version of it."""
    if verdict(good.report) != "pass":
        return good.report
    change = compare_runs(good.side("good"), worse.side("worse"), worse.report)
    lists = {found.title: found for found in change.findings}
    sample = [
        Findings(f"After the edit: {what}", _one_an_item(lists[title]))
        for title, what in (
            (INVENTED, "some claims that it made up"),
            (LOST, "a fact that it lost"),
        )
    ]
    edited = (
        replace(panel, case=replace(panel.case, id=_EDITED.format(panel.case.id)))
        for panel in change.panels
        if panel.case.status == "fail"
    )
    before, after = (figure(run.report.metrics[PRECISION].value) for run in (good, worse))
    lead = (
        "The example skill sums up bug reports, and passes every gate. Then someone edited it to "
        "be shorter and more decisive, and aissert caught it making things up: the share of its "
        f"claims that the source backs fell from {before} to {after}. The findings below are from "
        "after the edit, and the figures from before."
    )
    return replace(
        good.report,
        lead=lead,
        next_step="See that edit fail, with its diff: `aissert demo --regression`",
        findings=(*sample, *good.report.findings),
        panels=(*edited, *good.report.panels),
    )


def _one_an_item(found: Findings) -> tuple[Finding, ...]:
    firsts: dict[str, Finding] = {}
    for row in found.rows:
        note = row.note.partition(SIMILAR)[0]
        firsts.setdefault(row.case, Finding(_EDITED.format(row.case), row.text, note))
    return tuple(firsts.values())[:_SHOWN]
