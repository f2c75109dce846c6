"""What the `pack` commands share: their arguments, and keeping their output off their input."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..report import terminal
from ..report.summary import one_line, warnings_of
from ..suites.packs.figures import Rates
from ..suites.packs.pack import CASES_FILE, GATES_FILE, PACK_FILE, Pack
from . import options

RECORDING = Path("predictions.jsonl")


def whole(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number, 0 or more')
    return int(text)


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


def own_files(pack: Pack) -> list[Path]:
    return [pack.folder / name for name in (PACK_FILE, CASES_FILE, GATES_FILE)]


def refuse_overwriting(flag: str, path: Path, inputs: Iterable[Path]) -> None:
    if path.is_dir():
        raise AissertError(f"{flag}: {shown(path)} is a folder. Give a file's name.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise AissertError(f"{flag}: would overwrite {shown(path)}, an input. Give another name.")


def result_of(report: Report, args: argparse.Namespace, more: str = "") -> Outcome:
    """Warnings go to stderr, where scripts written for jevassert expect them."""
    warnings = [f"warning: {one_line(warning)}" for warning in warnings_of(report)]
    text = terminal.render(replace(report, warnings=()))
    return Outcome(report, () if args.json else warnings, text + more)
