"""`golden review`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator

from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report
from ..report.numbers import counted
from ..report.summary import one_line, printable
from ..suites.golden.items import Item
from ..workflows.authoring.draft import CRITERION, FACT, FORBIDDEN, as_text
from ..workflows.authoring.extraction import needs_facts
from ..workflows.authoring.review import Review, Statement
from ..workflows.authoring.store import Store
from . import golden_place, options
from .console import ask, say

_LEAVE = {"s": "skip the item", "q": "quit"}
_KEYS = {"a": "accept", "e": "edit", "d": "drop", "n": "new fact", "w": "accept the whole item"}
_BY_KIND = {
    FACT: {"r": "accept as required", "c": "make it a criterion"},
    CRITERION: {"f": "make it a fact", "b": "reword it as forbidden"},
}


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "DIR", "--golden-set", "the golden set's folder")
    parser.add_argument(
        "--item", action="append", default=[], metavar="ID", help="only this one, even if reviewed"
    )


def run(args: argparse.Namespace) -> Outcome:
    store = Store(golden_place.find_set(args))
    items = store.load().items
    if unknown := sorted(set(args.item) - {item.id for item in items}):
        raise AissertError(f'--item: no item has the id "{unknown[0]}". Check the items\' files.')
    chosen = [item for item in items if (item.id in args.item if args.item else not item.reviewed)]
    for number, item in enumerate(chosen, 1):
        _introduce(item, f"{number} of {len(chosen)}")
        if _review(item, store) == "q":
            break
    store.add_thresholds()
    golden = store.load()
    left = sum(not item.reviewed for item in golden.items)
    report = Report(
        "golden",
        f"{shown(store.folder)}: {counted(len(golden.items), 'item')}, {left} to review",
        notes=tuple(store.notes),
        cases=tuple(CaseResult(i.id, "pass" if i.reviewed else "skipped") for i in golden.items),
    )
    return Outcome(report, [golden_place.next_step(golden)])


def _introduce(item: Item, position: str) -> None:
    say(f"\n--- {one_line(item.id)} ({position})\nInput:\n{printable(item.snapshot)}\n")
    if item.answer:
        say(f"Answer:\n{printable(item.answer)}\n")
    agent_config = item.agent_config
    for heading, names in (
        ("Files", agent_config.files),
        ("Tools", (*agent_config.tools, *agent_config.mcp)),
    ):
        if names:
            say(f"{heading}: {one_line(', '.join(names))}\n")
    if needs_facts(item):
        say("This answer has no facts yet. To have them drafted, quit and run `golden draft`.\n")


def _review(item: Item, store: Store) -> str:
    """Saves after each answer, so that it can be left at any point. Returns the last key."""
    review = Review(store.read(item.id))
    for key in _steps(review, may_delete=len(store.paths()) > 1):
        if key in _LEAVE:
            return key
        if key == "x":
            store.path(item.id).unlink()
            return key
        store.save(review.data)
    review.finish()
    store.save(review.data)
    return ""


def _steps(review: Review, may_delete: bool) -> Iterator[str]:
    """Each key, once it has been acted on."""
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
        keys = {"n": "new fact", **({"x": "delete the item"} if may_delete else {}), **_LEAVE}
        key = ask("The item has nothing to score.", keys)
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
