"""`canary run`."""

from __future__ import annotations

import argparse
from dataclasses import replace

from ..core.bundle import bundled
from ..core.files import relative
from ..engine.folder import new_folder
from ..formats.fields import Remarks
from ..suites.facts.canary_lines import load_canary
from ..suites.facts.spec import canary_spec
from . import options
from .choose import choose_judge
from .console import Result
from .recorder import record


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("path", nargs="?", type=options.path, metavar="PATH", help="default: the shipped canary")
    add("--canary", type=options.path, metavar="PATH", help="the same as PATH")
    options.add_running(parser)


def run(args: argparse.Namespace) -> Result:
    own, remarks = args.path or args.canary, Remarks()
    canary = load_canary(own or bundled("canary"), remarks)
    remarks.raise_errors()
    choice = choose_judge(args)
    folder = args.run_dir or new_folder("canary")
    spec = replace(
        canary_spec(canary, choice.judge.who),
        model_id=args.model_id or "",
        paths={"canary": relative(own, folder)} if own else {},
    )
    return record(args, spec, folder, choice)
