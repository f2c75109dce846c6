"""Says whether a change made a skill worse, from two runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..core.caller import Caller
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..report.files import write_reports
from ..report.gates import verdict
from ..runs.folder import clear_for_reports
from ..runs.recording import read_settings
from ..suites.golden.against import compare_runs, open_run, open_side
from ..suites.golden.next_step import portable

_MEND = "Undo the change, or mend it where the findings point."


@dataclass(frozen=True)
class CompareOptions:
    """`a` is the earlier run, and `b` the later one. The reports go to `run_dir`, if given."""

    a: Path
    b: Path
    run_dir: Path | None = None


def compare(options: CompareOptions, caller: Caller, notes: tuple[str, ...] = ()) -> Outcome:
    """`notes` go first in the report."""
    before, later = open_side(options.a), open_run(options.b)
    golden = read_settings(options.b).paths.get("golden")
    report = compare_runs(before, later.side(options.b.resolve().name), later.report)
    again = f"eval {portable(golden, 'GOLDEN')} --against {portable(options.a, 'RUN_A')}"
    step = f"{_MEND} Then run `aissert {again}`"
    report = replace(
        report, notes=(*notes, *report.notes), next_step="" if verdict(report) == "pass" else step
    )
    return written(report, options.run_dir)


def written(report: Report, folder: Path | None) -> Outcome:
    """For a command that makes no recording."""
    if not folder:
        return Outcome(report, ["Add --run-dir DIR to write the reports."])
    clear_for_reports(folder)
    write_reports(report, folder)
    return Outcome(report, [f"Report: {shown(folder / 'report.html')}"])
