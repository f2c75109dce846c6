"""`reply`."""

from __future__ import annotations

import argparse
import sys

from ..formats.text import decode, read_text
from ..workflows.reply import ReplyOptions, reply
from . import options


def configure(parser: options.Parser) -> None:
    parser.add_argument("folder", type=options.path, metavar="RUN", help="the run folder")
    parser.add_argument("job", metavar="JOB", help="the job's id")
    parser.add_argument("file", metavar="FILE", help="the reply, unedited; - reads stdin")


def read(args: argparse.Namespace) -> ReplyOptions:
    if args.file == "-":
        return ReplyOptions(args.folder, args.job, decode(sys.stdin.buffer.read(), "stdin"))
    return ReplyOptions(args.folder, args.job, read_text(options.path(args.file)))


run = reply
