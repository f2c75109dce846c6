"""`history`."""

from __future__ import annotations

import argparse

from ..runs.folder import RUNS
from ..workflows.history import HistoryOptions, history
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=options.path, default=RUNS, metavar="DIR", help=f"({RUNS})")
    add("--run-dir", type=options.path, metavar="DIR", help="write the reports, with charts, here")


def read(args: argparse.Namespace) -> HistoryOptions:
    return options.fill(HistoryOptions, args)


run = history
