"""Says whether a change made a skill worse, from two runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..core.caller import Caller
from ..core.files import shown
from ..core.outcome import Outcome
from ..report.files import write_reports
from ..runs.folder import clear_for_reports
from ..suites.golden.against import compare_runs, open_run, open_side


@dataclass(frozen=True)
class CompareOptions:
    """`a` is the earlier run, and `b` the later one. The reports go to `run_dir`, if given."""

    a: Path
    b: Path
    run_dir: Path | None = None


def compare(options: CompareOptions, caller: Caller, notes: tuple[str, ...] = ()) -> Outcome:
    """`notes` go first in the report."""
    before, later = open_side(options.a), open_run(options.b)
    report = compare_runs(before, later.side(options.b.resolve().name), later.report)
    report = replace(report, notes=(*notes, *report.notes))
    if not options.run_dir:
        return Outcome(report, ["Add --run-dir DIR to write the reports."])
    clear_for_reports(options.run_dir)
    write_reports(report, options.run_dir)
    return Outcome(report, [f"Report: {shown(options.run_dir / 'report.html')}"])
