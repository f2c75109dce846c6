"""`canary mutate`."""

from __future__ import annotations

import argparse

from ..workflows.canary import MutateOptions, mutate
from . import options


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "GOLDEN", "--golden-set", "the golden set's folder")
    options.add_running(parser)


def read(args: argparse.Namespace) -> MutateOptions:
    return options.fill(MutateOptions, args, golden_set=options.folder_of(args))


run = mutate
