"""`pack compare`."""

from __future__ import annotations

import argparse

from ..workflows.pack_compare import PackCompareOptions, compare_recordings
from . import options, pack_options

run = compare_recordings


def configure(parser: options.Parser) -> None:
    pack_options.add_pack(parser)
    for flag, summary in (("--a", "the recording before"), ("--b", "the recording after")):
        parser.add_argument(flag, type=options.path, required=True, metavar="FILE", help=summary)
    pack_options.add_scoring(parser)


def read(args: argparse.Namespace) -> PackCompareOptions:
    return options.fill(PackCompareOptions, args, rates=pack_options.rates_of(args))
