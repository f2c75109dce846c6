"""Criteria and forbidden claims: a judge holds each to the request and to all the evidence."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..core.request import CRITERIA_JUDGE, RECALL, Request
from ..runs.exchange import Exchange
from . import facts
from .grader import Grade, Listing, share
from .items import Fact, Item
from .metrics import CRITERIA, FORBIDDEN
from .parts import batches
from .prompts import Judges
from .transcript import in_plain_words, transcripts
from .trial import Trial
from .verdicts import BARRED, Verdict, verdicts_in

NAME = CRITERIA_JUDGE
LISTINGS = {
    FORBIDDEN: Listing("forbidden", ("made", "absent"), "Forbidden claims", 30, "Must not say: "),
    CRITERIA: Listing("criteria", ("met", "unmet"), "Unmet criteria", 60, "Criterion: "),
}
# Judges lose accuracy when several criteria share one call on a long trace.
LONG_EVIDENCE = 12_000  # characters


def rates(item: Item) -> list[str]:
    return [name for name, some in _lists(item).items() if some]


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> Iterator[Request]:
    item, slot = trial.item, trial.slot(RECALL, NAME)
    forbidden = {fact.id for fact in item.forbidden}  # the judge is not told which they are
    for turn, wanted in () if done else by_turn(item).items():
        view, led_up = trial.at(turn), trial.conversation[: 2 * turn - 1]
        earlier = {"earlier": in_plain_words(led_up)[0]} if turn > 1 else {}
        for text, barred in transcripts(view) if view else ():
            for some in calls_for(wanted, len(text)):
                # The evidence comes before the facts, so that a provider can cache it.
                payload = {"request": item.snapshot, **earlier, "text": text}
                yield judges.request(
                    replace(slot, repeat=turn),
                    {**payload, "facts": [_asked(fact) for fact in some]},
                    unwanted=[fact.id for fact in some if fact.id in forbidden],
                    **({BARRED: barred} if barred else {}),
                )


def by_turn(item: Item) -> dict[int, list[Fact]]:
    """Turn 0 is the whole trial."""
    wanted = defaultdict(list)
    for fact in (*item.criteria, *item.forbidden):
        wanted[fact.turn].append(fact)
    return wanted


def calls_for(wanted: Sequence[Fact], evidence: float) -> list[list[Fact]]:
    """The facts of each call, on evidence of that many characters."""
    return [[fact] for fact in wanted] if evidence > LONG_EVIDENCE else batches(wanted)


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    by_piece = defaultdict(list)
    # In a run of version 1, the recall judge answered for these too.
    for verdict in verdicts_in(done or trial.graded.get(facts.NAME, ())):
        by_piece[verdict.id].append(verdict)
    return {
        name: share([_verdict(fact, by_piece[fact.id], trial) for fact in some])
        for name, some in _lists(trial.item).items()
        if some
    }


def pieces_of_evidence(trial: Trial) -> int:
    texts = {(e.slot.repeat, e.payload["text"]) for e in trial.graded.get(NAME, ())}
    return max(Counter(turn for turn, _ in texts).values(), default=0)


def _lists(item: Item) -> dict[str, Sequence[Fact]]:
    return {FORBIDDEN: item.forbidden, CRITERIA: item.criteria}


def _asked(fact: Fact) -> dict[str, str]:
    return {"id": fact.id, "text": fact.text}


def _verdict(fact: Fact, verdicts: Sequence[Verdict], trial: Trial) -> Verdict:
    verdict = _overall(verdicts) if verdicts else trial.nothing_on(fact)
    return verdict._replace(text=f"In turn {fact.turn}: {fact.text}") if fact.turn else verdict


def _overall(verdicts: Sequence[Verdict]) -> Verdict:
    """An absence must hold in every piece of the evidence. Anything else need show in only one."""
    absence = any(verdict.absence for verdict in verdicts)
    deciding = [verdict for verdict in verdicts if verdict.yes != absence and not verdict.flaw]
    doubted = [verdict for verdict in verdicts if verdict.flaw]
    return (deciding or doubted or verdicts)[0]._replace(absence=absence)
