"""`compare`."""

from __future__ import annotations

import argparse

from .. import api
from ..core.caller import Caller
from ..core.outcome import Outcome
from ..workflows.compare import CompareOptions
from . import options


def configure(parser: options.Parser) -> None:
    parser.add_argument("a", type=options.path, metavar="RUN_A", help="the earlier run")
    parser.add_argument("b", type=options.path, metavar="RUN_B", help="the later run")
    parser.add_argument(
        "--run-dir", "--out", type=options.path, metavar="DIR", help="write the reports here"
    )


def read(args: argparse.Namespace) -> CompareOptions:
    return options.fill(CompareOptions, args)


def run(given: CompareOptions, caller: Caller) -> Outcome:
    return api.compare(**vars(given), _caller=caller)._outcome
