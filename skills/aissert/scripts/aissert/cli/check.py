"""`check`."""

from __future__ import annotations

import argparse

from .. import api
from ..core.caller import Caller
from ..core.outcome import Outcome
from ..formats.arguments import seconds
from ..workflows.check.options import CheckOptions
from . import options


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "RUN", "--run-dir", "the run folder")
    parser.add_argument("--golden-set", type=options.path, metavar="DIR", help="if it has moved")
    parser.add_argument("--against", type=options.path, metavar="RUN", help="also compare with it")
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS", help="per check (at most 10)")
    options.add_target(parser)
    options.add_thresholds(parser)
    options.add_prices(parser)


def read(args: argparse.Namespace) -> CheckOptions:
    return options.fill(CheckOptions, args, run=options.folder_of(args))


def run(given: CheckOptions, caller: Caller) -> Outcome:
    return api.check(**vars(given), _caller=caller)._outcome
