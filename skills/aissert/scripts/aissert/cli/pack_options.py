"""The arguments that the `pack` commands share."""

from __future__ import annotations

import argparse

from ..suites.packs.figures import Rates
from ..suites.packs.pack import CASES_FILE, PACK_FILE
from . import options


def add_pack(parser: options.Parser) -> None:
    summary = f"the folder with {PACK_FILE} and {CASES_FILE}"
    parser.add_argument("pack", type=options.path, metavar="PACK", help=summary)


def add_scoring(parser: options.Parser) -> None:
    add, usual = parser.add_argument, Rates()
    add("--allow-missing", action="store_true", help="score the cases that have answers")
    for side, price in (("input", usual.input), ("output", usual.output)):
        summary = f"for a million {side} tokens (default: {float(price):g})"
        add(f"--{side}-price", type=options.amount, metavar="USD", help=summary)


def rates_of(args: argparse.Namespace) -> Rates:
    given = {"input": args.input_price, "output": args.output_price}
    return Rates(**{side: price for side, price in given.items() if price is not None})
