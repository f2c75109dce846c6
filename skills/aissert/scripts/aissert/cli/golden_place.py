"""The arguments that the `golden` commands share."""

from __future__ import annotations

import argparse

from ..formats.records import Columns
from ..workflows.golden_place import PlaceOptions
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    summary = "the set's folder (default: the set that is here, or golden/<skill>)"
    add("--out", "--golden-set", type=options.path, metavar="DIR", help=summary)
    add("--owner", default="", metavar="NAME", help="who keeps a new set true")
    options.add_target(parser)


def read(args: argparse.Namespace) -> PlaceOptions:
    return options.fill(PlaceOptions, args)


def add_columns(parser: options.Parser) -> None:
    group = parser.add_argument_group("a table with names of its own")
    for name, holds in (("input", "each input"), ("answer", "each known-good answer")):
        summary = f"the column or key that holds {holds}"
        group.add_argument(f"--{name}-column", default="", metavar="NAME", help=summary)


def columns_of(args: argparse.Namespace) -> Columns:
    return Columns(args.input_column.strip(), args.answer_column.strip())


def add_set(parser: options.Parser) -> None:
    options.add_folder(parser, "DIR", "--golden-set", "the golden set's folder")
