"""`golden validate`."""

from __future__ import annotations

import argparse

from ..workflows.golden_validate import ValidateOptions, validate_set
from . import golden_place, options

run = validate_set


def configure(parser: options.Parser) -> None:
    golden_place.add_set(parser)
    parser.add_argument("--strict", action="store_true", help="make every warning an error")
    options.add_target(parser)


def read(args: argparse.Namespace) -> ValidateOptions:
    return options.fill(ValidateOptions, args, golden_set=options.optional_folder(args))
