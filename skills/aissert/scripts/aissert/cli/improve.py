"""`improve`."""

from __future__ import annotations

import argparse

from ..grading.metrics import RATES
from ..workflows.improve.run import ImproveOptions, run_improve
from . import options


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "GOLDEN", "--golden-set", "a golden set, or a skill with cases")
    add = parser.add_argument
    add("--rounds", type=options.count, default=4, metavar="N", help="edits to try at most (4)")
    add(
        "--rate",
        choices=RATES,
        metavar="RATE",
        help="the one to raise (recall, or else criteria_rate)",
    )
    add("--apply", action="store_true", help="change the skill, if a gain is shown")
    add("--iterations", type=options.count, metavar="N", help="runs of each item (3)")
    add("--canary", type=options.canary, metavar="PATH|off", help="your own canary, or none")
    add("--allow-unreviewed", action="store_true", help="use drafted and imported items too")
    add = parser.add_argument_group("a description, against trigger queries").add_argument
    add("--description", action="store_true", help="GOLDEN is then the skill")
    add("--queries", type=options.path, metavar="FILE", help="(default: the skill's own cases)")
    add("--rival", action="append", default=[], metavar="SKILL", help="load it too; repeatable")
    options.add_target(parser)
    options.add_running(parser)


def read(args: argparse.Namespace) -> ImproveOptions:
    return options.fill(ImproveOptions, args, golden_set=options.folder_of(args))


run = run_improve
