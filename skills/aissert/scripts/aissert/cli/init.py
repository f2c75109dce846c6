"""`init`."""

from __future__ import annotations

import argparse
import re
from functools import partial
from pathlib import Path

from ..workflows.init import InitOptions, initialise
from ..workflows.init.github import FILE
from . import options
from .console import ask, has_person
from .execute import parse


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=options.path, default=Path(), metavar="DIR", help="default: here")
    add(
        "--workflow",
        action=argparse.BooleanOptionalAction,
        help=f"write {FILE} (default: ask, at a terminal)",
    )
    add("--action", type=_action, metavar="OWNER/REPO@REF", help="where that finds aissert")
    options.add_prices(parser)


@options.argument
def _action(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./+-]+", text):
        raise ValueError(f'"{text}" is not like acme/aissert@main')
    return text


def _confirm(question: str) -> bool:
    return ask(question, {"y": "yes", "n": "no"}) == "y"


def read(args: argparse.Namespace) -> InitOptions:
    return options.fill(
        InitOptions, args, confirm=_confirm if has_person() and not args.json else None
    )


run = partial(initialise, parse=parse)
