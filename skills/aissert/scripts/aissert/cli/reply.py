"""`reply`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..formats.text import decode, read_text
from ..workflows.reply import ReplyOptions, reply
from . import options


def configure(parser: options.Parser) -> None:
    parser.add_argument("folder", type=options.path, metavar="RUN", help="the run folder")
    parser.add_argument("job", metavar="JOB", help="the job's id")
    parser.add_argument(
        "file", type=_file, metavar="FILE", help="the reply, unedited; - reads stdin"
    )


def _file(text: str) -> Path | None:
    return None if text == "-" else options.path(text)


def read(args: argparse.Namespace) -> ReplyOptions:
    if args.file is None:
        return ReplyOptions(args.folder, args.job, decode(sys.stdin.buffer.read(), "stdin"))
    return ReplyOptions(args.folder, args.job, read_text(args.file))


run = reply
