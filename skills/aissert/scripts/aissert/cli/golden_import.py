"""`golden import`."""

from __future__ import annotations

import argparse

from ..workflows.golden_import import ImportOptions, import_cases
from . import golden_place, options

run = import_cases


def configure(parser: options.Parser) -> None:
    summary = "evals.json, `claude plugin eval`, ragas, deepeval or promptfoo: files or folders"
    parser.add_argument("files", nargs="+", type=options.path, metavar="FILE", help=summary)
    golden_place.configure(parser)
    golden_place.add_columns(parser)


def read(args: argparse.Namespace) -> ImportOptions:
    return ImportOptions(tuple(args.files), golden_place.read(args), golden_place.columns_of(args))
