"""`trigger`."""

from __future__ import annotations

import argparse
from dataclasses import replace

from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..grading.metrics import TRIGGER
from ..suites.triggers.plan import TriggerPlan
from ..suites.triggers.queries import load_triggers
from . import options
from .console import say
from .seats import MOUNTING
from .sessions import DRY_RUN, agent_on, default_host, hidden_from_agents, hold


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("skill", metavar="SKILL", help="its folder, its SKILL.md, or an installed skill's name")
    add("--queries", type=options.path, required=True, metavar="FILE", help="the trigger set")
    add("--rival", action="append", default=[], metavar="SKILL", help="load it too; repeatable")
    add("--iterations", type=options.count, default=3, metavar="N", help="of each query (3)")
    add("--control", metavar="QUERY", help="must fire first (default: one that names the skill)")
    add = parser.add_argument_group("the host").add_argument
    add("--backend", choices=("auto", *MOUNTING), default="auto", help="(default: auto)")
    add("--model", metavar="ID", help="the model that picks")
    add("--model-id", metavar="ID", help="a label to record in the results")
    add("--show-descriptions", action="store_true", help="make Codex show them to the model")
    add = parser.add_argument_group("gates").add_argument
    for name in TRIGGER:
        add(f"--min-{name}", type=options.ratio, metavar="X", help="default: the set's, or 0.8")
    options.add_limits(parser, DRY_RUN)


def run(given: argparse.Namespace) -> Outcome:
    args = options.running_defaults(given)
    triggers = load_triggers(args.skill, args.queries, args.rival)
    flagged = {
        name: value for name in TRIGGER if (value := getattr(args, f"min_{name}")) is not None
    }
    say(f"Target: {shown(triggers.skill.entry)}")
    host, prices = default_host(args), options.prices_of(args)
    if args.max_cost is not None and prices is None and host != "claude":
        raise AissertError("--max-cost needs --input-price and --output-price on this backend.")
    plan = TriggerPlan(
        triggers=replace(triggers, thresholds={**triggers.thresholds, **flagged}),
        who=agent_on(host, args),
        hidden=hidden_from_agents(args, triggers.file),
        iterations=args.iterations,
        control=args.control or f"Load the skill named {triggers.skill.label} now, and use it.",
        describe=args.show_descriptions and host == "codex",
        prices=prices,
    )
    return hold(args, plan, [host])
