"""`scenario`."""

from __future__ import annotations

import argparse

from ..grading.metrics import SCENARIO
from ..hosts.table import names_with
from ..suites.scenarios.load import HOSTS
from ..workflows.scenario import ScenarioOptions, run_scenarios
from . import options

_JUDGES = (*names_with("agent"), *names_with("has_url"))


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "DIR", "--path", "a folder of scenarios, or one of its files")
    add = parser.add_argument_group("what to run").add_argument
    add("--backend", choices=("auto", *HOSTS), default="auto", help="the agent (default: auto)")
    add("--command", metavar="CMD", help="your own agent: task on stdin, final message on stdout")
    add(
        "--case",
        action="append",
        default=[],
        metavar="ID[=BACKEND]",
        help="only this one; repeatable",
    )
    add("--target-skill-file", type=options.path, metavar="PATH", help="invoke this skill")
    add("--iterations", type=options.count, metavar="N", help="of each (default: 1; live, 3)")
    add = parser.add_argument_group("a real model").add_argument
    add("--live", action="store_true", help="run each task on a real model, with no script")
    add("--model", metavar="ID", help="the agent's model")
    add("--model-id", metavar="ID", help="a label to record in the results")
    add("--judge-backend", choices=_JUDGES, help="who reads final messages (default: the host)")
    add("--judge-model", metavar="ID", help="the judge's model")
    add("--judge-base-url", metavar="URL", help="for an openai or anthropic judge")
    add = parser.add_argument_group("gates").add_argument
    for name, gated in SCENARIO.items():
        flag = "--" + gated.gate_key.replace("_", "-")
        add(flag, dest=name, type=options.ratio, metavar="X", help="instead of the folder's")
    options.add_limits(parser, options.COUNT_SESSIONS)


def read(args: argparse.Namespace) -> ScenarioOptions:
    flagged = {name: value for name in SCENARIO if (value := getattr(args, name)) is not None}
    return options.fill(ScenarioOptions, args, path=options.folder_of(args), thresholds=flagged)


run = run_scenarios
