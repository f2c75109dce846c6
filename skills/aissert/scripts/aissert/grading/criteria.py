"""Criteria and forbidden claims: a judge holds each to the request and to all the evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..core.request import CRITERIA_JUDGE, RECALL, Request
from ..runs.exchange import Exchange
from . import facts
from .grader import Grade, Listing, share
from .items import Fact, Item
from .metrics import CRITERIA, FORBIDDEN
from .parts import batches
from .prompts import Judges
from .replies import Verdict, verdicts_in
from .transcript import transcripts
from .trial import Trial

NAME = CRITERIA_JUDGE
LISTINGS = {
    FORBIDDEN: Listing("forbidden", ("made", "absent"), "Forbidden claims", 30, "Must not say: "),
    CRITERIA: Listing("criteria", ("met", "unmet"), "Unmet criteria", 60, "Criterion: "),
}
# Judges lose accuracy when several criteria share one call on a long trace.
LONG_EVIDENCE = 12_000  # characters


def rates(item: Item) -> list[str]:
    return [name for name, some in _lists(item).items() if some]


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    if done:
        return []
    item, slot = trial.item, trial.slot(RECALL, NAME)
    forbidden = {fact.id for fact in item.forbidden}  # the judge is not told which they are
    return [
        judges.request(
            slot,
            # The evidence comes before the facts, so that a provider can cache it.
            {"request": item.snapshot, "text": text, "facts": [_asked(fact) for fact in some]},
            unwanted=[fact.id for fact in some if fact.id in forbidden],
        )
        for text in transcripts(trial)
        for some in calls_for(item, len(text))
    ]


def calls_for(item: Item, evidence: float) -> list[list[Fact]]:
    """The facts of each call, on evidence of that many characters."""
    wanted = (*item.criteria, *item.forbidden)
    return [[fact] for fact in wanted] if evidence > LONG_EVIDENCE else batches(wanted)


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    by_piece = defaultdict(list)
    # In a run of version 1, the recall judge answered for these too.
    for verdict in verdicts_in(done or trial.graded.get(facts.NAME, ())):
        by_piece[verdict.id].append(verdict)
    return {
        name: share(
            [_overall(by_piece[f.id]) if by_piece[f.id] else trial.nothing_on(f) for f in some]
        )
        for name, some in _lists(trial.item).items()
        if some
    }


def pieces_of_evidence(trial: Trial) -> int:
    return len({exchange.payload["text"] for exchange in trial.graded.get(NAME, ())})


def _lists(item: Item) -> dict[str, Sequence[Fact]]:
    return {FORBIDDEN: item.forbidden, CRITERIA: item.criteria}


def _asked(fact: Fact) -> dict[str, str]:
    return {"id": fact.id, "text": fact.text}


def _overall(verdicts: Sequence[Verdict]) -> Verdict:
    """An absence must hold in every piece of the evidence. Anything else need show in only one."""
    absence = any(verdict.absence for verdict in verdicts)
    deciding = [verdict for verdict in verdicts if verdict.yes != absence and not verdict.flaw]
    doubted = [verdict for verdict in verdicts if verdict.flaw]
    return replace((deciding or doubted or verdicts)[0], absence=absence)
