"""`canary run`."""

from __future__ import annotations

import argparse

from ..workflows.canary import CanaryOptions, run_canary
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("path", nargs="?", type=options.path, metavar="PATH", help="default: the shipped canary")
    add("--canary", type=options.path, metavar="PATH", help="the same as PATH")
    options.add_running(parser)


def read(args: argparse.Namespace) -> CanaryOptions:
    return options.fill(CanaryOptions, args, canary=args.path or args.canary)


run = run_canary
