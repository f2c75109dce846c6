"""`canary draft`."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from ..workflows.canary_draft import CanaryDraftOptions, draft_canary
from . import options
from .console import ask


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "RUN", "--run-dir", "the run folder")
    add = parser.add_argument
    add(
        "--out",
        type=options.path,
        default=Path("canary-draft.jsonl"),
        metavar="FILE",
        help="if it exists, its review goes on (default: canary-draft.jsonl)",
    )
    add(
        "--count",
        type=options.count,
        default=20,
        metavar="N",
        help="verdicts to take (default: 20)",
    )
    add("--review", action="store_true", help="confirm or correct each line in the terminal")


def read(args: argparse.Namespace) -> CanaryDraftOptions:
    return options.fill(CanaryDraftOptions, args, run=options.optional_folder(args))


run = partial(draft_canary, ask=ask)
