"""`eval` and `smoke`."""

from __future__ import annotations

import argparse

from .. import api
from ..core.caller import Caller
from ..core.outcome import Outcome
from ..formats import arguments
from ..suites.golden.spec import Shard
from ..workflows.evaluate import EvalOptions
from . import options


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "GOLDEN", "--golden-set", "a golden set, or a skill with cases")
    add = parser.add_argument
    add("--iterations", type=options.count, metavar="N", help="runs of each item (3; smoke: 2)")
    add(
        "--canary",
        type=options.canary,
        metavar="PATH|off",
        help="your own canary, or none (default: the shipped one)",
    )
    add("--item", action="append", default=[], metavar="ID", help="only this item; repeatable")
    add("--tag", action="append", default=[], help="only items with this tag; repeatable")
    add("--allow-unreviewed", action="store_true", help="gate on drafted and imported items too")
    add("--against", type=options.path, metavar="RUN", help="also compare with this earlier run")
    add("--lift", action="store_true", help="also run without the skill, and compare")
    add(
        "--models",
        type=options.argument(arguments.models),
        default=(),
        metavar="A,B",
        help="run each of these models, under one judge",
    )
    add(
        "--outputs", type=options.path, metavar="DIR", help="judge <id>.md or <id>/<n>.md from here"
    )
    add(
        "--reuse",
        type=options.path,
        metavar="RUN",
        help="ask only for what this run has no reply to",
    )
    add(
        "--regrade",
        type=options.path,
        metavar="RUN",
        help="judge its evidence afresh; runs no skill",
    )
    add(
        "--shard",
        type=options.argument(Shard.parse),
        metavar="I/N",
        help="only this part of the items; see `merge`",
    )
    options.add_target(parser)
    options.add_thresholds(parser)
    options.add_running(parser)


def read(args: argparse.Namespace) -> EvalOptions:
    golden_set = options.folder_of(args)
    return options.fill(EvalOptions, args, golden_set=golden_set, smoke=args.name == "smoke")


def run(given: EvalOptions, caller: Caller) -> Outcome:
    return api.evaluate(**vars(given), _caller=caller)._outcome
