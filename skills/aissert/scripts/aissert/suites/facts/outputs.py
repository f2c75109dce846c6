"""Scores one output."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.job import PRECISION, RECALL
from ...report.gates import Range
from .items import Item
from .recording import Trial
from .replies import VERDICTS, Ruling


@dataclass(frozen=True)
class Claim:
    """A fact that the output states, and the precision judge's ruling on it."""

    found: Ruling
    judged: Ruling

    @property
    def flaw(self) -> str | None:
        return self.found.flaw or self.judged.flaw


@dataclass(frozen=True)
class Scored:
    trial: Trial
    claims: tuple[Claim, ...]
    expected: tuple[Ruling, ...]
    rates: dict[str, Range]

    @property
    def verbosity(self) -> Fraction:
        return Fraction(len(self.claims), len(self.expected))

    @property
    def extractor_missed(self) -> bool:
        return not self.claims and any(fact.yes and not fact.flaw for fact in self.expected)

    @property
    def unverified(self) -> int:
        return sum(bool(c.flaw) for c in self.claims) + sum(bool(f.flaw) for f in self.expected)

    def to_json(self) -> dict[str, Any]:
        return {
            "iteration": self.trial.iteration,
            "output": output_path(self.trial),
            **{name: rate.low for name, rate in self.rates.items()},
            "claims": [
                {**_ruling_json(PRECISION, c.judged, c.flaw), "output_quotes": c.found.quotes}
                for c in self.claims
            ],
            "reference_facts": [_ruling_json(RECALL, fact, fact.flaw) for fact in self.expected],
        }


def output_path(trial: Trial) -> str:
    return f"outputs/{trial.item.id}/{trial.iteration}.md"


def score_output(trial: Trial) -> Scored:
    """`trial` must be complete."""
    found = trial.extractor.rulings if trial.extractor else ()
    claims = tuple(map(Claim, found, trial.precision.rulings if trial.precision else ()))
    blank = (
        Ruling(f.id, f.text, False, "The output is blank.", (), None) for f in trial.item.facts
    )
    expected = trial.recall.rulings if trial.recall else tuple(blank)
    recall = Range(
        _recall(trial.item, (f.id for f in expected if claims and f.yes and not f.flaw)),
        _recall(trial.item, (f.id for f in expected if claims and (f.yes or f.flaw))),
    )
    precision = Range(_precision(claims, hopeful=False), _precision(claims, hopeful=True))
    return Scored(trial, claims, expected, {PRECISION: precision, RECALL: recall})


def _precision(claims: Iterable[Claim], hopeful: bool) -> Fraction:
    """The share supported, with every doubt settled for or against the skill.

    A judge's unverified verdict may go either way. A claim that the extractor could not quote
    may not be in the output at all, so it is counted or left out.
    """
    counted = []
    for claim in claims:
        supported = hopeful if claim.judged.flaw else claim.judged.yes
        if not claim.found.flaw or supported == hopeful:
            counted.append(supported)
    return Fraction(sum(counted), len(counted) or 1)


def _recall(item: Item, covered_ids: Iterable[str]) -> Fraction:
    covered = set(covered_ids)
    if not item.weights:
        return Fraction(len(covered), len(item.facts))
    if all(fact_id in covered for fact_id, weight in item.weights.items() if weight):
        return Fraction(1)  # the weights may add up to a hair under 1
    return min(sum((item.weights[fact_id] for fact_id in covered), Fraction()), Fraction(1))


def _ruling_json(role: str, ruling: Ruling, flaw: str | None) -> dict[str, Any]:
    return {
        "id": ruling.id,
        "text": ruling.text,
        "verdict": "unverified" if flaw else VERDICTS[role][not ruling.yes],
        "reason": flaw or ruling.reason,
        "quotes": ruling.quotes,
    }
