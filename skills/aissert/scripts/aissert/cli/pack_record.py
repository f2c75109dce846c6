"""`pack record`."""

from __future__ import annotations

import argparse

from ..hosts.table import names_with
from ..workflows.pack_output import RECORDING
from ..workflows.pack_record import PackRecordOptions, record_pack
from . import options, pack_options
from .options import whole

(TYPESAFE,) = names_with("native_decisions")


def configure(parser: options.Parser) -> None:
    parser.conflict_handler = "resolve"  # some of the usual options are given anew below
    pack_options.add_pack(parser)
    options.add_running(parser)
    add = parser.add_argument_group("recording").add_argument
    count, path = options.count, options.path
    add("-o", "--out", type=path, default=RECORDING, metavar="FILE", help="to write (%(default)s)")
    add("--backend", choices=(TYPESAFE, *options.BACKENDS), help=f"who answers ({TYPESAFE})")
    add("--base-url", metavar="URL", help="for the typesafe, openai and anthropic backends")
    add("--max-tokens", type=count, metavar="N", help="for openai and anthropic: the longest reply")
    add("--target-skill-file", type=path, metavar="PATH", help="a skill that makes the decisions")
    add("--resume", action="store_true", help="ask only the cases that FILE has no answers for")
    add("--limit", type=whole, metavar="N", help="only the first N cases")
    add("--repeat", type=count, default=1, metavar="N", help="more rounds, to FILE-r2.jsonl...")
    add("--shuffle-options", type=int, metavar="SEED", help="offer choices in another order")
    in_flight = ("--concurrency", "--workers")
    add(*in_flight, dest="workers", type=count, default=8, metavar="N", help="calls in flight (8)")
    add("--rpm", type=whole, metavar="N", help="start at most this many calls a minute; 0: any")
    judging = ("--judge-backend", "--judge-base-url", "--judge-model")
    add(*judging, type=_no_judges, default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def _no_judges(text: str) -> str:
    raise argparse.ArgumentTypeError("a pack has no judges; leave it out")


def read(args: argparse.Namespace) -> PackRecordOptions:
    backend = args.backend or ("command" if args.command else TYPESAFE)
    return options.fill(PackRecordOptions, args, backend=backend)


run = record_pack
