"""`reply`."""

from __future__ import annotations

import argparse
import sys

from ..core.outcome import Outcome
from ..core.report import Notice, Report
from ..formats.text import decode, read_text
from ..hosts.host import hand_in
from . import options


def configure(parser: options.Parser) -> None:
    parser.add_argument("folder", type=options.path, metavar="RUN", help="the run folder")
    parser.add_argument("job", metavar="JOB", help="the job's id")
    parser.add_argument("file", metavar="FILE", help="the reply, unedited; - reads stdin")


def run(args: argparse.Namespace) -> Outcome:
    if args.file == "-":
        text = decode(sys.stdin.buffer.read(), "stdin")
    else:
        text = read_text(options.path(args.file))
    if hand_in(args.folder, args.job, text):
        return Outcome(Report("reply", args.job), text=f"Stored the reply to {args.job}.\n")
    warning = f"{args.job} has a reply already; that one stands."
    return Outcome(
        Report("reply", args.job, warnings=(Notice("answered", warning),)), text=f"{warning}\n"
    )
