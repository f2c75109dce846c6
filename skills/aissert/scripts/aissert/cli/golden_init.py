"""`golden init`."""

from __future__ import annotations

import argparse

from ..workflows.golden_init import InitOptions, init_set
from . import golden_place, options

run = init_set


def configure(parser: options.Parser) -> None:
    summary = "the new set's folder, or the skill to start one for"
    parser.add_argument("path", nargs="?", type=options.path, metavar="PATH", help=summary)
    golden_place.configure(parser)


def read(args: argparse.Namespace) -> InitOptions:
    return InitOptions(args.path, golden_place.read(args))
