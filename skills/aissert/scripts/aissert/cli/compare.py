"""`compare`."""

from __future__ import annotations

import argparse

from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..report.files import write_reports
from ..runs.folder import clear_for_reports
from ..suites.golden.runs import compare_runs, open_run
from . import options


def configure(parser: options.Parser) -> None:
    parser.add_argument("before", type=options.path, metavar="RUN_A", help="the earlier run")
    parser.add_argument("after", type=options.path, metavar="RUN_B", help="the later run")
    parser.add_argument(
        "--run-dir", "--out", type=options.path, metavar="DIR", help="write the reports here"
    )


def run(args: argparse.Namespace) -> Outcome:
    return reported(compare_runs(open_run(args.before), open_run(args.after)), args)


def reported(report: Report, args: argparse.Namespace) -> Outcome:
    if not args.run_dir:
        return Outcome(report, ["Add --run-dir DIR to write the reports."])
    clear_for_reports(args.run_dir)
    write_reports(report, args.run_dir)
    return Outcome(report, [f"Report: {shown(args.run_dir / 'report.html')}"])
