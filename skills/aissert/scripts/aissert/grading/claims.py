"""Precision: the extractor lists an output's claims, and a judge holds each to the grounding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from ..checks.quotes import fold
from ..core.request import EXTRACTOR, PRECISION, Request
from ..report.gates import Range
from ..runs.exchange import Exchange
from .grader import Grade, Listing
from .grounding import grounding_of
from .items import Item
from .parts import batches, parts_of
from .prompts import Judges
from .replies import VERDICTS, Verdict, verdicts_in
from .trial import Trial

NAME = "claims"
LISTINGS = {PRECISION: Listing("claims", VERDICTS[PRECISION], "Unsupported claims", 50)}


def rates(item: Item) -> list[str]:
    return [PRECISION] if item.facts else []


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    if not done:
        slot = trial.slot(EXTRACTOR, NAME)
        return [judges.request(slot, {"output": part}) for part in parts_of(trial.output)]
    if done[-1].slot.role == PRECISION:
        return []
    claims = [{"id": claim.id, "text": claim.text} for claim in claims_of(done)]
    text = grounding_of(trial.item, judges.grounding, trial.evidence)
    slot = trial.slot(PRECISION, NAME)
    return [judges.request(slot, {"text": text, "facts": some}) for some in batches(claims)]


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    judged = verdicts_in(exchange for exchange in done if exchange.slot.role == PRECISION)
    claims = list(zip(claims_of(done), judged))
    verdicts = tuple(
        Verdict(v.id, v.text, v.yes, v.reason, v.quotes, found.flaw or v.flaw, False, found.quotes)
        for found, v in claims
    )
    rate = Range(_precision(claims, best_case=False), _precision(claims, best_case=True))
    return {PRECISION: Grade(rate, len(claims), verdicts)}


def claims_of(exchanges: Iterable[Exchange]) -> list[Verdict]:
    """The extractor's, numbered through. A claim that an earlier piece also made counts once."""
    first, *later = [verdicts_in([e]) for e in exchanges if e.slot.role == EXTRACTOR] or [[]]
    claims = list(first)
    for found in later:
        seen = {fold(claim.text) for claim in claims}
        new = [claim for claim in found if fold(claim.text) not in seen]
        claims += [replace(claim, id=f"f{n}") for n, claim in enumerate(new, len(claims) + 1)]
    return claims


def _precision(claims: Iterable[tuple[Verdict, Verdict]], best_case: bool) -> Fraction:
    """The share supported, with every doubt settled for or against the skill.

    A judge's unverified verdict may go either way. A claim that the extractor could not quote
    may not be in the output at all, so it is counted or left out.
    """
    counted = []
    for found, judged in claims:
        supported = best_case if judged.flaw else judged.yes
        if not found.flaw or supported == best_case:
            counted.append(supported)
    return Fraction(sum(counted), len(counted) or 1)
