"""Turns a run's verdicts into canary lines, and has a person review them."""

from __future__ import annotations

import json
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from ..core.caller import Caller
from ..core.command_line import command_line
from ..core.errors import AissertError
from ..core.files import shown, write
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report
from ..formats.fields import Diagnostics, Fields
from ..formats.jsonfile import read_json_lines
from ..grading import completion
from ..grading.schemas import VERDICTS
from ..grading.verdicts import verdicts_in
from ..report.numbers import counted
from ..report.summary import one_line, printable
from ..suites.golden.against import open_side

Prompt = Callable[[str, Mapping[str, str]], str]  # a question and its keys, to the key pressed
_KEYS = {"y": "yes", "n": "no", "b": "yes, but borderline", "s": "skip", "d": "drop", "q": "quit"}


@dataclass(frozen=True)
class CanaryDraftOptions:
    """`run` is needed only while `out` does not exist."""

    run: Path | None
    out: Path
    count: int
    review: bool = False


def draft_canary(options: CanaryDraftOptions, caller: Caller, ask: Prompt) -> Outcome:
    if not options.out.exists():
        if options.run is None:
            raise AissertError(
                "RUN, the run folder, is missing. See `aissert canary draft --help`."
            )
        _save(options.out, _sample(options.run, options.count))
    elif not options.review:
        raise AissertError(
            f"{shown(options.out)}: exists. Add --review to go on with it, or give another --out."
        )
    lines = _load(options.out)
    if options.review:
        _review(lines, options.out, caller, ask)
    cases = tuple(CaseResult(line["id"], "skipped" if _is_open(line) else "pass") for line in lines)
    left = sum(map(_is_open, lines))
    subject = f"{shown(options.out)}: {counted(len(lines), 'line')}, {left} to review"
    words = caller.words if options.review else (*caller.words, "--review")
    then = command_line(*(words if left else ["canary", "run", shown(options.out)]))
    return Outcome(Report("canary", subject, cases=cases), [f"Next: {then}"])


def _sample(folder: Path, count: int) -> list[dict[str, Any]]:
    """Equally from each judge's yes and no, since the rare verdicts are the ones to check."""
    strata: dict[tuple[str, bool], dict[tuple[str, str], dict[str, Any]]] = defaultdict(dict)
    for group in open_side(folder).groups.values():
        for trial in (output.trial for output in group):
            judged = (e for e in trial.exchanges if e.slot.role in VERDICTS and e.payload["text"])
            for exchange in (e for e in judged if e.slot.grader != completion.NAME):
                judge, text = exchange.slot.judge, exchange.payload["text"]
                request = exchange.payload.get("request")
                for verdict in verdicts_in([exchange]):
                    strata[judge, verdict.yes][text, verdict.text] = {
                        "id": f"{trial.item.id}-{trial.iteration}-{judge}-{verdict.id}",
                        "judge": judge,
                        **({"input": request} if request else {}),
                        "text": text,
                        "facts": [
                            {"text": verdict.text, "expected": verdict.yes, "borderline": False}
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
    lines = {line["id"]: line for line in chain.from_iterable(zip_longest(*shuffled)) if line}
    return list(lines.values())[:count]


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


def _review(lines: list[dict[str, Any]], path: Path, caller: Caller, ask: Prompt) -> None:
    """Saves after each line, so that it can be left at any point."""
    for line in list(filter(_is_open, lines)):
        request = f"Request: {line['input']}\n\n" if line.get("input") else ""
        caller.say(f"\n--- {one_line(line['id'])}\n{printable(request + line['text'])}\n")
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
