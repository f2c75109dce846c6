"""`golden grow`."""

from __future__ import annotations

import argparse

from ..workflows.golden_grow import GrowOptions, grow
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add(
        "golden_set", nargs="?", type=options.path, metavar="GOLDEN", help="(default: the only set)"
    )
    add("--count", type=options.count, default=8, metavar="N", help="items to propose (8)")
    options.add_target(parser)
    options.add_running(parser)


def read(args: argparse.Namespace) -> GrowOptions:
    return options.fill(GrowOptions, args)


run = grow
