"""`ci`."""

from __future__ import annotations

import argparse
from functools import partial

from ..workflows.ci.config import FILE
from ..workflows.ci.run import CiOptions, run_suites
from . import options
from .execute import parse


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("config", nargs="?", type=options.path, metavar="FILE", help=f"default: the nearest {FILE}")
    add("--changed-since", metavar="REF", help="only the suites that this branch's changes touch")
    add("--offline", action="store_true", help="skip the suites that call a model")
    add("--run-dir", type=options.path, metavar="DIR", help="for reports (eval-runs/<time>-ci)")


def read(args: argparse.Namespace) -> CiOptions:
    return options.fill(CiOptions, args)


run = partial(run_suites, parse=parse)
