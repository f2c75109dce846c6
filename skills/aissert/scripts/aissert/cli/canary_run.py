"""`canary run`."""

from __future__ import annotations

import argparse
from dataclasses import replace

from ..core.bundle import bundled
from ..core.outcome import Outcome
from ..formats.fields import Diagnostics
from ..suites.canary.lines import load_canary
from ..suites.golden.spec import canary_spec
from . import options
from .choose import choose_judge
from .recorder import Sources, record


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("path", nargs="?", type=options.path, metavar="PATH", help="default: the shipped canary")
    add("--canary", type=options.path, metavar="PATH", help="the same as PATH")
    options.add_running(parser)


def run(args: argparse.Namespace) -> Outcome:
    own, diagnostics = args.path or args.canary, Diagnostics()
    canary = load_canary(own or bundled("canary"), diagnostics)
    diagnostics.raise_errors()
    choice = choose_judge(args)
    spec = canary_spec(canary, choice.judge.who)
    if own and own.resolve() != bundled("canary"):
        spec = replace(spec, votes=1)  # asking only the wrong answers again would flatter the judge
    return record(args, spec, choice, Sources({"canary": own}))
