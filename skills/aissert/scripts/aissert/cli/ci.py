"""`ci`."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from ..workflows.ci.config import FILE
from ..workflows.ci.options import DEFAULTS, CiOptions
from ..workflows.ci.run import run_suites
from . import options
from .execute import parse


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("config", nargs="?", type=options.path, metavar="FILE", help=f"default: the nearest {FILE}")
    add("--changed-since", metavar="REF", help="only the suites that this branch's changes touch")
    add("--offline", action="store_true", help="call no model; score the committed recordings")
    add("--update", action="store_true", help="record again what is stale, and pay only for that")
    add("--reuse", type=options.path, metavar="RUN", help="take the replies of this earlier `ci`")
    add("--iterations", type=options.count, metavar="N", help="runs of each case (default: 3)")
    add("--canary", type=options.canary, metavar="PATH|off", help="instead of the shipped one")
    options.add_running(parser)
    parser.set_defaults(backend=None, workers=None, timeout=None)
    parser.epilog = "A suite's own options outrank these. The limits hold for all suites together."


def read(args: argparse.Namespace) -> CiOptions:
    given = {name: getattr(args, name) for name in (*DEFAULTS, "fallback")}
    defaults = {
        name: value.absolute() if isinstance(value, Path) else value
        for name, value in given.items()
        if value is not None and (name, value) != ("backend", "auto")
    }
    return options.fill(CiOptions, args, defaults=defaults)


run = partial(run_suites, parse=parse)
