"""Scores a recorded run of the example again, so that it needs no key and no network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..core.bundle import bundled
from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..runs import runner
from ..runs.plan import Scored
from ..runs.recording import open_recording
from ..suites.golden.plan import holds_no_trials
from ..suites.golden.score import REPLAY, score
from ..suites.golden.spec import read_spec
from .compare import CompareOptions, compare
from .gate_options import GateOptions


@dataclass(frozen=True)
class DemoOptions(GateOptions):
    regression: bool = False
    run_dir: Path | None = None


def demo(options: DemoOptions, caller: Caller) -> Outcome:
    runs = bundled("golden/example") / "recordings"
    if options.regression:
        if options.thresholds or options.gate_on:
            raise AissertError("--regression is a comparison, and has no thresholds. Drop them.")
        pair = CompareOptions(runs / "baseline", runs / "regressed", options.run_dir)
        return compare(pair, caller, notes=(REPLAY,))
    recording = open_recording(runs / "baseline")
    spec = options.gated(replace(read_spec(recording), replay=True))
    scored = score(spec, recording.exchanges)
    if not options.run_dir:
        hint = "Add --run-dir DIR to keep the reports, or --regression to see a failure."
        return Outcome(scored.report, [hint])
    kept = replace(recording, folder=options.run_dir, settings=spec.to_json())
    return runner.copy(kept, Scored(scored.report, scored.outputs), holds_no_trials)
