"""`canary draft`."""

from __future__ import annotations

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from ..core.command_line import command_line
from ..core.errors import AissertError
from ..core.files import shown, write
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report
from ..formats.fields import Diagnostics, Fields
from ..formats.jsonfile import read_json_lines
from ..grading.replies import VERDICTS
from ..report.numbers import counted
from ..report.summary import one_line, printable
from ..suites.golden.runs import open_run
from . import options
from .console import ask, say

_KEYS = {"y": "yes", "n": "no", "b": "yes, but borderline", "s": "skip", "d": "drop", "q": "quit"}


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


def run(args: argparse.Namespace) -> Outcome:
    if not args.out.exists():
        _save(args.out, _sample(options.folder_of(args), args.count))
    elif not args.review:
        raise AissertError(
            f"{shown(args.out)}: exists. Add --review to go on with it, or give another --out."
        )
    lines = _load(args.out)
    if args.review:
        _review(lines, args.out)
    cases = tuple(CaseResult(line["id"], "skipped" if _is_open(line) else "pass") for line in lines)
    left = sum(map(_is_open, lines))
    subject = f"{shown(args.out)}: {counted(len(lines), 'line')}, {left} to review"
    words = ["canary", "draft", *args.words, *["--review"] * (not args.review)]
    then = command_line(*(words if left else ["canary", "run", shown(args.out)]))
    return Outcome(Report("canary", subject, cases=cases), [f"Next: {then}"])


def _sample(folder: Path, count: int) -> list[dict[str, Any]]:
    """Equally from each judge's yes and no, since the rare verdicts are the ones to check."""
    strata: dict[tuple[str, bool], dict[tuple[str, str], dict[str, Any]]] = defaultdict(dict)
    for group in open_run(folder).side.groups.values():
        for trial in (output.trial for output in group):
            for question in (*trial.precision, *trial.recall):
                judge, text = question.slot.role, question.payload["text"]
                for ruling in question.rulings:
                    strata[judge, ruling.yes][text, ruling.text] = {
                        "id": f"{trial.item.id}-{trial.iteration}-{judge}-{ruling.id}",
                        "judge": judge,
                        "text": text,
                        "facts": [
                            {"text": ruling.text, "expected": ruling.yes, "borderline": False}
                        ],
                        "labelled_by": "model",
                        "reviewed": False,
                    }
    if not strata:
        raise AissertError(
            f"{shown(folder)}: holds no verdict. Give a run whose outputs were judged."
        )
    chance = random.Random(0)
    shuffled = [chance.sample(list(found.values()), len(found)) for found in strata.values()]
    return list(filter(None, chain.from_iterable(zip_longest(*shuffled))))[:count]


def _load(path: Path) -> list[dict[str, Any]]:
    diagnostics, lines = Diagnostics(), []
    for place, value in read_json_lines(path, diagnostics.errors):
        fields = Fields(value, place, diagnostics)
        fields.text("id", True)
        if not fields.flag("reviewed", True):
            fields.choice("judge", list(VERDICTS), True)
            fields.text("text", True)
            for fact in fields.objects("facts", True):
                fact.text("text", True)
                fact.flag("expected", required=True)
        lines.append(value)
    diagnostics.raise_errors()
    return lines


def _is_open(line: dict[str, Any]) -> bool:
    return line.get("reviewed") is False


def _review(lines: list[dict[str, Any]], path: Path) -> None:
    """Saves after each line, so that it can be left at any point."""
    for line in list(filter(_is_open, lines)):
        say(f"\n--- {one_line(line['id'])}\n{printable(line['text'])}\n")
        for fact in line["facts"]:
            word = VERDICTS[line["judge"]][not fact["expected"]]
            key = ask(f"{one_line(fact['text'])}\nThe judge said {word}. Right?", _KEYS)
            if key not in "ynb":
                break
            fact.update(expected=fact["expected"] != (key == "n"), borderline=key == "b")
        else:
            line.update(reviewed=True, labelled_by="people")
        if key == "q":
            return
        if key == "d":
            lines.remove(line)
        _save(path, lines)


def _save(path: Path, lines: Sequence[dict[str, Any]]) -> None:
    write(
        path, "".join(json.dumps(line, ensure_ascii=False, default=float) + "\n" for line in lines)
    )
