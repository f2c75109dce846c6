"""`compare`."""

from __future__ import annotations

import argparse

from ..core.files import shown
from ..core.report import Report
from ..engine.folder import clear_for_reports
from ..report.files import write_reports
from ..suites.facts.runs import compare_runs, open_run
from . import options
from .console import Result


def configure(parser: options.Parser) -> None:
    parser.add_argument("before", type=options.path, metavar="RUN_A", help="the earlier run")
    parser.add_argument("after", type=options.path, metavar="RUN_B", help="the later run")
    parser.add_argument(
        "--run-dir", "--out", type=options.path, metavar="DIR", help="write the reports here"
    )


def run(args: argparse.Namespace) -> Result:
    return reported(compare_runs(open_run(args.before), open_run(args.after)), args)


def reported(report: Report, args: argparse.Namespace) -> Result:
    if not args.run_dir:
        return Result(report, ["Add --run-dir DIR to write the reports."])
    clear_for_reports(args.run_dir)
    write_reports(report, args.run_dir)
    return Result(report, [f"Report: {shown(args.run_dir / 'report.html')}"])
