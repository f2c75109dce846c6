"""`golden review`."""

from __future__ import annotations

import argparse
import shlex
import sys
from collections.abc import Iterator

from ..core.caller import Caller
from ..core.outcome import Outcome
from ..grading.items import Item
from ..report.summary import one_line, printable
from ..suites.cases.draft import CRITERION, FACT, FORBIDDEN, as_text
from ..workflows.authoring.extraction import needs_facts
from ..workflows.authoring.review import Review, Statement
from ..workflows.golden_review import NextMove, OpenItem, ReviewOptions, review_set
from . import golden_place
from .console import ask, say
from .options import Parser, optional_folder

_LEAVE = {"s": "skip the item", "q": "quit"}
_DELETE = {"x": "delete the item"}
_MOVES = {"s": NextMove.SKIP_ITEM, "x": NextMove.DELETE_ITEM, "q": NextMove.QUIT}
_KEYS = {"a": "accept", "e": "edit", "d": "drop", "n": "new fact", "w": "accept the whole item"}
_BY_KIND = {
    FACT: {"r": "accept as required", "c": "make it a criterion"},
    CRITERION: {"f": "make it a fact", "b": "reword it as forbidden"},
}


def configure(parser: Parser) -> None:
    golden_place.add_set(parser)
    parser.add_argument(
        "--item", action="append", default=[], metavar="ID", help="only this one, even if reviewed"
    )


def read(args: argparse.Namespace) -> ReviewOptions:
    return ReviewOptions(optional_folder(args), tuple(args.item))


def run(options: ReviewOptions, caller: Caller) -> Outcome:
    return review_set(options, caller, _at_the_terminal)


def _at_the_terminal(opened: OpenItem) -> Iterator[NextMove]:
    _introduce(opened.item, f"{opened.number} of {opened.total}")
    for key in _keys_pressed(opened.review, opened.may_delete):
        yield _MOVES.get(key, NextMove.GO_ON)


def _introduce(item: Item, position: str) -> None:
    say(f"\n--- {one_line(item.id)} ({position})\nInput:\n{printable(item.snapshot)}\n")
    if item.answer:
        say(f"Answer:\n{printable(item.answer)}\n")
    agent_config = item.agent_config
    for heading, names in (
        ("Files", agent_config.files),
        ("Tools", (*agent_config.tools, *agent_config.mcp)),
        ("Setup", [shlex.join(words) for words in agent_config.setup]),
        ("Output files", item.output_patterns),
    ):
        if names:
            say(f"{heading}: {one_line(', '.join(names))}\n")
    if needs_facts(item):
        say("This answer has no facts yet. To have them drafted, quit and run `golden draft`.\n")


def _keys_pressed(review: Review, may_delete: bool) -> Iterator[str]:
    """Ask about each statement and check, and yield each key once it has been acted on."""
    if not (review.statements or review.checks or review.is_empty):
        yield from _ask_about_input_alone(review, may_delete)
    while review.open:
        key = _ask_about(review.open[0], review)
        yield key
        if key == "w":
            return
    for name, check in review.checks:
        key = ask(f"check: {one_line(as_text(check))}", {"a": "accept", "d": "drop", **_LEAVE})
        if key == "d":
            review.drop_check(name, check)
        yield key
    while review.is_empty:
        keys = {"n": "new fact", **(_DELETE if may_delete else {}), **_LEAVE}
        key = ask("The item has nothing to score.", keys)
        if key == "n":
            _add_fact(review)
        yield key


def _ask_about_input_alone(review: Review, may_delete: bool) -> Iterator[str]:
    keys = {"a": "accept", "n": "new fact", **(_DELETE if may_delete else {}), **_LEAVE}
    key = ""
    while key != "a" and not review.statements:
        key = ask("The item has only an input. The output's claims will be judged.", keys)
        if key == "n":
            _add_fact(review)
        yield key


def _ask_about(statement: Statement, review: Review) -> str:
    question = f"{statement.kind}: {one_line(statement.entry['text'])}"
    key = ask(question, {**_KEYS, **_BY_KIND.get(statement.kind, {}), **_LEAVE})
    if key in "aw":
        for accepted in review.open if key == "w" else [statement]:
            review.accept(accepted)
    elif key == "r":
        review.accept(statement, required=True)
    elif key == "e" and (text := _read_line("New wording")):
        review.accept(statement, text=text)
    elif key == "d":
        review.drop(statement)
    elif key in "cf":
        review.move(statement, CRITERION if key == "c" else FACT)
    elif key == "b" and (text := _read_line("What must not appear")):
        review.move(statement, FORBIDDEN, text)
    elif key == "n":
        _add_fact(review)
    return key


def _add_fact(review: Review) -> None:
    if text := _read_line("New fact"):
        review.add(FACT, {"text": text})


def _read_line(what: str) -> str:
    say(f"{what}, or nothing to go back:")
    return sys.stdin.readline().strip()
