"""`merge`."""

from __future__ import annotations

import argparse

from ..workflows.merge import MergeOptions, merge
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=options.path, metavar="RUN", help="the folder of every shard")
    add("--run-dir", type=options.path, metavar="DIR", required=True, help="for the whole run")
    add("--golden-set", type=options.path, metavar="DIR", help="where `check` will find the set")
    add("--against", type=options.path, metavar="RUN", help="also compare with this earlier run")
    options.add_thresholds(parser)


def read(args: argparse.Namespace) -> MergeOptions:
    return options.fill(MergeOptions, args)


run = merge
