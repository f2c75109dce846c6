"""What a grader is. Each is a module in this folder, which a row of `metrics.RATES` names."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Protocol, cast

from ..core.request import Request
from ..report.gates import Range
from ..runs.exchange import Ask, Exchange
from .items import Item
from .metrics import RATES
from .parts import halves
from .prompts import Judges
from .readability import what_is_unreadable
from .schemas import exact_schema
from .trial import Trial
from .verdicts import Verdict

GRADERS = tuple(dict.fromkeys(spec.grader for spec in RATES.values()))
_MOST_HALVINGS = 4


@dataclass(frozen=True)
class Listing:
    """How a rate's verdicts are shown: under `key` in the results, with `words` for yes and no.

    The unwanted ones are findings under `title`, and the lowest `rank` comes first. `prefix` goes
    before each in the HTML report.
    """

    key: str
    words: tuple[str, str]
    title: str
    rank: int
    prefix: str = ""


@dataclass(frozen=True)
class Grade:
    """One rate of one trial. `size` says how many facts it rests on.

    `rate` is None where the trial gave nothing to measure, as an output with no claim does.
    """

    rate: Range | None
    size: int
    verdicts: tuple[Verdict, ...] = ()


class Grader(Protocol):
    LISTINGS: Mapping[str, Listing]

    def rates(self, item: Item) -> Iterable[str]:
        """The rates that it measures on this item. With none, it is asked nothing more."""

    def requests(self, trial: Trial, done: Sequence[Exchange], judges: Judges) -> Iterable[Request]:
        """What to ask next, now that all of `done` is answered. Nothing, when it has enough."""

    def score(self, trial: Trial, done: Sequence[Exchange]) -> Mapping[str, Grade]:
        """A grade for each of its rates, from stored exchanges alone."""


@cache
def grader(name: str) -> Grader:
    return cast(Grader, importlib.import_module(f".{name}", __package__))


@cache
def listings() -> dict[str, Listing]:
    """By rate, in the order of the table."""
    found = {rate: shown for name in GRADERS for rate, shown in grader(name).LISTINGS.items()}
    return {rate: found[rate] for rate in RATES if rate in found}


def rates_of(item: Item, graders: Iterable[str]) -> list[str]:
    return [rate for name in graders for rate in grader(name).rates(item)]


def with_requests(trial: Trial, graders: Iterable[str], judges: Judges, ask: Ask) -> Trial:
    """The trial with all that the graders can ask about it so far.

    What it holds already is looked up again, but not built again.
    """
    for name in graders if trial.has_run and not what_is_unreadable(trial) else ():
        known = trial.graded.get(name, ())
        asked = [e for old in known for e in ([old] if old.call else _asked(old.request, ask))]
        while grader(name).rates(trial.item) and all(exchange.settled for exchange in asked):
            if not (requests := list(grader(name).requests(trial, answered(asked), judges))):
                break
            asked += (e for request in requests for e in _asked(_divisible(request, 0), ask))
        if asked:
            trial = replace(trial, graded={**trial.graded, name: asked})
    return trial


def answered(exchanges: Iterable[Exchange]) -> list[Exchange]:
    return [exchange for exchange in exchanges if exchange.answered]


def _asked(request: Request, ask: Ask) -> Iterator[Exchange]:
    """Its exchange and, if its reply was cut off, those of its halves."""
    yield (exchange := ask(request))
    for payload in halves(request.payload) if exchange.was_split else ():
        exact = exact_schema(request.slot.judge, payload)
        half = replace(request, payload=payload, key="", exact_schema=exact)
        yield from _asked(_divisible(half, request.halvings + 1), ask)


def _divisible(request: Request, halvings: int) -> Request:
    """A model whose limit is too low for any reply must not cost a call for each sentence."""
    can = bool(request.schema) and halvings < _MOST_HALVINGS and bool(halves(request.payload))
    return replace(request, divisible=can, halvings=halvings)


def both_ways(verdicts: Sequence[Verdict], worth: Callable[[set[str]], Fraction]) -> Range:
    """What the facts with a yes are worth, without and with those that are unverified."""
    sure = {verdict.id for verdict in verdicts if verdict.yes and not verdict.flaw}
    doubted = {verdict.id for verdict in verdicts if verdict.flaw}
    low = worth(sure)
    return Range(low, worth(sure | doubted) if doubted else low)


def share(verdicts: Sequence[Verdict]) -> Grade:
    """The share of verdicts that say yes."""
    rate = both_ways(verdicts, lambda ids: Fraction(len(ids), len(verdicts)))
    return Grade(rate, len(verdicts), tuple(verdicts))
