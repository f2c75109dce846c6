"""`demo`."""

from __future__ import annotations

import argparse

from ..workflows.demo import DemoOptions, demo
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    which = parser.add_mutually_exclusive_group().add_argument
    which("--regression", action="store_true", help="compare with a worse version of the skill")
    which("--improve", action="store_true", help="see `improve` mend a skill that lacks a rule")
    add("--run-dir", type=options.path, metavar="DIR", help="keep the reports here")
    options.add_thresholds(parser)


def read(args: argparse.Namespace) -> DemoOptions:
    return options.fill(DemoOptions, args)


run = demo
