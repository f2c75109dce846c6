"""`baseline`."""

from __future__ import annotations

import argparse
from fractions import Fraction

from ..workflows.baseline import BaselineOptions, baseline
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=options.path, metavar="RUN", help="runs of one skill on one set")
    add(
        "--false-failure-rate",
        type=options.ratio,
        default=Fraction(1, 20),
        metavar="X",
        help="how often an unchanged skill may fail (default: 0.05)",
    )
    add("--iterations", type=options.count, metavar="N", help="of the runs to come (as these)")
    add("--write", action="store_true", help="put the thresholds in the set's manifest")
    add("--golden-set", type=options.path, metavar="DIR", help="if it has moved")


def read(args: argparse.Namespace) -> BaselineOptions:
    return options.fill(BaselineOptions, args)


run = baseline
