"""`pack check`."""

from __future__ import annotations

import argparse
from fractions import Fraction

from ..suites.packs.figures import DRAWS
from ..workflows.pack_check import PackCheckOptions, check_pack
from ..workflows.pack_output import RECORDING
from . import options, pack_options
from .options import whole

run = check_pack


def configure(parser: options.Parser) -> None:
    pack_options.add_pack(parser)
    add, path, ratio = parser.add_argument, options.path, options.ratio
    summary = f"the recording (default: {RECORDING}, in the current folder)"
    add("-p", "--predictions", type=path, default=RECORDING, metavar="FILE", help=summary)
    pack_options.add_scoring(parser)
    add("--no-gates", action="store_true", help="do not read gates.yaml")
    summary = f"resamples ({DRAWS}); 0 for none"
    add("--bootstrap", type=whole, default=DRAWS, metavar="N", help=summary)
    add("--target-precision", type=ratio, metavar="X", help="suggest a threshold that reaches it")
    add = parser.add_argument_group("tune on dev, and confirm on test").add_argument
    add("--partition", choices=("all", "dev", "test"), default="all", help="(default: all)")
    add("--partition-seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--partition-ratio", type=ratio, default=Fraction(1, 2), metavar="X", help="dev's (0.5)")
    add = parser.add_argument_group("output").add_argument
    add("--failures", action="store_true", help="list every wrong decision")
    add("--report", type=path, metavar="FILE", help="write Markdown; HTML if FILE ends in .html")
    add("--html", type=path, metavar="FILE", help="write the report with its charts")
    add("--junit", type=path, metavar="FILE", help="write the gates as JUnit XML")


def read(args: argparse.Namespace) -> PackCheckOptions:
    return options.fill(PackCheckOptions, args, rates=pack_options.rates_of(args))
