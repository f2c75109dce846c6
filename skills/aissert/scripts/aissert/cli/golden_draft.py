"""`golden draft`."""

from __future__ import annotations

import argparse

from ..workflows.golden_draft import DraftOptions, draft
from . import golden_place, options


def configure(parser: options.Parser) -> None:
    summary = "a table, or files such as a.input.txt and a.answer.txt, or their folder; or the set"
    parser.add_argument("paths", nargs="*", type=options.path, metavar="EXAMPLES", help=summary)
    golden_place.configure(parser)
    golden_place.add_columns(parser)
    options.add_running(parser)


def read(args: argparse.Namespace) -> DraftOptions:
    return options.fill(
        DraftOptions, args, place=golden_place.read(args), columns=golden_place.columns_of(args)
    )


run = draft
