"""Scores a recorded run of the example again, so that it needs no key and no network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..core.bundle import bundled
from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..core.report import Finding, Findings, Report
from ..report.gates import verdict
from ..runs import runner
from ..runs.plan import Scored
from ..runs.recording import open_recording
from ..suites.golden.against import compare_runs, open_side
from ..suites.golden.compare import Side
from ..suites.golden.plan import holds_no_trials
from ..suites.golden.score import REPLAY, ScoredRun, score
from ..suites.golden.spec import read_spec
from .compare import CompareOptions, compare, written
from .gate_options import GateOptions
from .improve import report as improved
from .improve.stored import read_settings

_SHOWN = 3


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
        step = "Try it on your own skill: aissert improve GOLDEN --dry-run"
        return written(
            replace(report, notes=(REPLAY, *report.notes), next_step=step), options.run_dir
        )
    if options.regression:
        pair = CompareOptions(runs / "baseline", runs / "regressed", options.run_dir)
        return compare(pair, caller, notes=(REPLAY,))
    recording = open_recording(runs / "baseline")
    spec = options.gated(replace(read_spec(recording), replay=True))
    scored = score(spec, recording.exchanges)
    report = _with_a_sample(scored, open_side(runs / "regressed"))
    if not options.run_dir:
        hint = "Add --run-dir DIR to keep the reports, --regression for that failure, or --improve."
        return Outcome(report, [hint])
    kept = replace(recording, folder=options.run_dir, settings=spec.to_json())
    return runner.copy(kept, Scored(report, scored.outputs), holds_no_trials)


def _with_a_sample(good: ScoredRun, worse: Side) -> Report:
    """The example passes, so what aissert finds is shown on a worse version of it."""
    if verdict(good.report) != "pass":
        return good.report
    lost, invented, _ = compare_runs(good.side("good"), worse, good.report).findings
    sample = (
        Findings(f"After the edit: examples of {what}", _one_an_item(found))
        for found, what in ((invented, "claims that it made up"), (lost, "facts that it lost"))
    )
    lead = (
        "The example skill sums up bug reports, and passes every gate. Then someone edited it to "
        "be shorter and more decisive, and aissert found this."
    )
    return replace(good.report, lead=lead, findings=(*sample, *good.report.findings))


def _one_an_item(found: Findings) -> tuple[Finding, ...]:
    return tuple({row.case: row for row in reversed(found.rows)}.values())[-_SHOWN:]
