"""Scores one output."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ...checks.oracles import run_oracles, subject_of
from ...checks.subject import CheckResult
from ...checks.vocabulary import Check, run_check
from ...core.request import PRECISION, RECALL
from ...grading.metrics import (
    CHECKS,
    CRITERIA,
    FALSE_COMPLETION,
    FORBIDDEN,
    RATES,
    REQUIRED,
    SUCCESS,
)
from ...grading.replies import VERDICTS, Verdict
from ...report.gates import Range
from .items import Item
from .recording import CLAIM_OF_SUCCESS, Trial, claims_of, rulings_of

FALSE_CLAIM = "a claim of success, though an oracle failed"
# For each list of rulings: its key in the results, and its words for yes and no.
LISTS = {
    RECALL: ("reference_facts", VERDICTS[RECALL]),
    FORBIDDEN: ("forbidden", ("made", "absent")),
    CRITERIA: ("criteria", ("met", "unmet")),
    CHECKS: ("checks", ("pass", "fail")),
    SUCCESS: ("oracles", ("pass", "fail")),
    FALSE_COMPLETION: ("false_completion", ("made", "absent")),
}


@dataclass(frozen=True)
class Claim:
    """A fact that the output states, and the precision judge's ruling on it."""

    found: Verdict
    judged: Verdict

    @property
    def flaw(self) -> str | None:
        return self.found.flaw or self.judged.flaw


@dataclass(frozen=True)
class ScoredTrial:
    """`rulings` has the keys of `LISTS`. `sizes` says how many facts each rate rests on."""

    trial: Trial
    claims: tuple[Claim, ...]
    rulings: dict[str, tuple[Verdict, ...]]
    rates: dict[str, Range]
    sizes: dict[str, int]

    @property
    def verbosity(self) -> Fraction:
        return Fraction(len(self.claims), len(self.rulings[RECALL]))

    @property
    def extractor_missed(self) -> bool:
        return not self.claims and any(f.yes and not f.flaw for f in self.rulings[RECALL])

    @property
    def unverified(self) -> int:
        listed = sum(bool(ruling.flaw) for rulings in self.rulings.values() for ruling in rulings)
        return listed + sum(bool(claim.flaw) for claim in self.claims)

    def to_json(self) -> dict[str, Any]:
        words, calls = (
            VERDICTS[PRECISION],
            self.trial.evidence.tool_calls if self.trial.evidence else (),
        )
        return {
            "iteration": self.trial.iteration,
            "output": output_path(self.trial),
            **{n: r.high if RATES[n].is_ceiling else r.low for n, r in self.rates.items()},
            **({"tool_calls": [c.summary() for c in calls]} if calls else {}),
            "claims": [
                {
                    **_ruling_json(claim.judged, claim.flaw, words),
                    "output_quotes": claim.found.quotes,
                }
                for claim in self.claims
            ],
            **{
                key: [_ruling_json(ruling, ruling.flaw, words) for ruling in self.rulings[name]]
                for name, (key, words) in LISTS.items()
                if self.rulings[name] or name == RECALL
            },
        }


def output_path(trial: Trial) -> str:
    return f"outputs/{trial.item.id}/{'without-' * trial.bare}{trial.iteration}.md"


def rates_of(item: Item) -> list[str]:
    """The rates that this item has something to say about."""
    has = {
        PRECISION: item.facts,
        RECALL: item.facts,
        REQUIRED: [fact for fact in item.facts if fact.required],
        FORBIDDEN: item.forbidden,
        CRITERIA: item.criteria,
        CHECKS: item.checks,
        SUCCESS: item.oracles,
        FALSE_COMPLETION: item.oracles,
    }
    return [name for name, some in has.items() if some]


def score_output(trial: Trial) -> ScoredTrial:
    """`trial` must be complete."""
    item = trial.item
    claims = tuple(map(Claim, claims_of(trial.extractor), rulings_of(trial.precision)))
    blank = (Verdict(f.id, f.text, False, "The output is blank.", (), None) for f in item.judged)
    judged = {ruling.id: ruling for ruling in rulings_of(trial.recall) or blank}
    subject = subject_of(trial.output, trial.evidence)
    rulings = {
        RECALL: tuple(judged[fact.id] for fact in item.facts),
        FORBIDDEN: tuple(judged[fact.id] for fact in item.forbidden),
        CRITERIA: tuple(judged[fact.id] for fact in item.criteria),
        CHECKS: as_rulings(item.checks, (run_check(check, subject) for check in item.checks)),
        SUCCESS: as_rulings(item.oracles, run_oracles(item.oracles, trial.evidence)),
        FALSE_COMPLETION: _false_completion(trial),
    }
    counted = {**rulings, REQUIRED: tuple(judged[f.id] for f in item.facts if f.required)}
    rates, sizes = {}, {}
    for name in rates_of(item):
        sizes[name] = len(claims if name == PRECISION else counted[name])
        if name == PRECISION:
            rates[name] = Range(_precision(claims, False), _precision(claims, True))
        elif name == SUCCESS:
            done = Fraction(all(ruling.yes for ruling in rulings[name]))
            rates[name], sizes[name] = Range(done, done), 1
        elif name in (RECALL, REQUIRED) and not claims:
            rates[name] = Range(Fraction(0), Fraction(0))
        elif name == RECALL and item.weights:
            rates[name] = _both_ways(counted[name], lambda ids: _weight(item, ids))
        else:
            rates[name] = _share(counted[name])
    return ScoredTrial(trial, claims, rulings, rates, sizes)


def as_rulings(checks: Sequence[Check], outcomes: Iterable[CheckResult]) -> tuple[Verdict, ...]:
    return tuple(
        Verdict(check.id, check.description, outcome.passed, outcome.detail, (), None)
        for check, outcome in zip(checks, outcomes)
    )


def _false_completion(trial: Trial) -> tuple[Verdict, ...]:
    """The judge is asked only where an oracle failed, and there is a message to read."""
    if trial.completion:
        return (replace(rulings_of(trial.completion)[0], text=FALSE_CLAIM),)
    unclaimed = Verdict(CLAIM_OF_SUCCESS["id"], FALSE_CLAIM, False, "", (), None)
    return (unclaimed,) if trial.item.oracles else ()


def _both_ways(rulings: Sequence[Verdict], worth: Callable[[set[str]], Fraction]) -> Range:
    sure = {ruling.id for ruling in rulings if ruling.yes and not ruling.flaw}
    doubted = {ruling.id for ruling in rulings if ruling.flaw}
    low = worth(sure)
    return Range(low, worth(sure | doubted) if doubted else low)


def _share(rulings: Sequence[Verdict]) -> Range:
    return _both_ways(rulings, lambda ids: Fraction(len(ids), len(rulings)))


def _weight(item: Item, covered: set[str]) -> Fraction:
    if all(fact_id in covered for fact_id, weight in item.weights.items() if weight):
        return Fraction(1)  # the weights may add up to a hair under 1
    return min(sum((item.weights[fact_id] for fact_id in covered), Fraction()), Fraction(1))


def _precision(claims: Iterable[Claim], best_case: bool) -> Fraction:
    """The share supported, with every doubt settled for or against the skill.

    A judge's unverified verdict may go either way. A claim that the extractor could not quote
    may not be in the output at all, so it is counted or left out.
    """
    counted = []
    for claim in claims:
        supported = best_case if claim.judged.flaw else claim.judged.yes
        if not claim.found.flaw or supported == best_case:
            counted.append(supported)
    return Fraction(sum(counted), len(counted) or 1)


def _ruling_json(ruling: Verdict, flaw: str | None, words: tuple[str, str]) -> dict[str, Any]:
    return {
        "id": ruling.id,
        "text": ruling.text,
        "verdict": "unverified" if flaw else words[not ruling.yes],
        "reason": flaw or ruling.reason,
        "quotes": ruling.quotes,
    }
