"""`trigger`."""

from __future__ import annotations

import argparse

from ..grading.metrics import TRIGGER
from ..hosts.table import names_with
from ..workflows.trigger import TriggerOptions, run_triggers
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("skill", metavar="SKILL", help="its folder, its SKILL.md, or an installed skill's name")
    add("--queries", type=options.path, metavar="FILE", help="(default: the skill's own cases)")
    add("--rival", action="append", default=[], metavar="SKILL", help="load it too; repeatable")
    add("--iterations", type=options.count, default=3, metavar="N", help="of each query (3)")
    add("--control", metavar="QUERY", help="must fire first (default: one that names the skill)")
    add = parser.add_argument_group("the host").add_argument
    add("--backend", choices=("auto", *names_with("agent")), default="auto", help="(default: auto)")
    add("--model", metavar="ID", help="the model that picks")
    add("--model-id", metavar="ID", help="a label to record in the results")
    add("--show-descriptions", action="store_true", help="make Codex show them to the model")
    add = parser.add_argument_group("gates").add_argument
    for name in TRIGGER:
        add(f"--min-{name}", type=options.ratio, metavar="X", help="default: the set's, or 0.8")
    options.add_limits(parser, options.COUNT_SESSIONS)


def read(args: argparse.Namespace) -> TriggerOptions:
    flagged = {name: x for name in TRIGGER if (x := getattr(args, f"min_{name}")) is not None}
    return options.fill(TriggerOptions, args, thresholds=flagged)


run = run_triggers
