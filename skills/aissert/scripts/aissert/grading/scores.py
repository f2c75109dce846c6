"""A trial with every grader's grades."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..core.request import PRECISION, RECALL
from ..report.gates import Range, worst_case
from .grader import Grade, grader, listings
from .metrics import RATES
from .replies import Verdict
from .trial import Trial


@dataclass(frozen=True)
class ScoredTrial:
    """`grades` and `rates` have the rates that the item has something to say about."""

    trial: Trial
    grades: Mapping[str, Grade]
    rates: Mapping[str, Range]

    def verdicts(self, rate: str) -> tuple[Verdict, ...]:
        return self.grades[rate].verdicts if rate in self.grades else ()

    @property
    def verbosity(self) -> Fraction:
        return Fraction(len(self.verdicts(PRECISION)), len(self.verdicts(RECALL)))

    @property
    def extractor_missed(self) -> bool:
        covered = (fact.yes and not fact.flaw for fact in self.verdicts(RECALL))
        return not self.verdicts(PRECISION) and any(covered)

    @property
    def unverified(self) -> int:
        return sum(bool(verdict.flaw) for rate in listings() for verdict in self.verdicts(rate))

    def to_json(self) -> dict[str, Any]:
        calls = self.trial.target.evidence.tool_calls if self.trial.target.evidence else ()
        return {
            "iteration": self.trial.iteration,
            "output": output_path(self.trial),
            **{name: worst_case(RATES[name], rate) for name, rate in self.rates.items()},
            **({"tool_calls": [call.summary() for call in calls]} if calls else {}),
            **{
                listing.key: [_verdict_json(v, listing.words) for v in self.verdicts(rate)]
                for rate, listing in listings().items()
                if rate in (*self.grades, PRECISION, RECALL)
            },
        }


def score_trial(trial: Trial, graders: Iterable[str]) -> ScoredTrial:
    """`trial` must be complete."""
    grades: dict[str, Grade] = {}
    for name in graders:
        if grader(name).rates(trial.item):
            grades.update(grader(name).score(trial, trial.graded.get(name, ())))
    return ScoredTrial(trial, grades, {name: grade.rate for name, grade in grades.items()})


def output_path(trial: Trial) -> str:
    """Where a run folder shows its output: `without-1.md` for the variant `without-skill`."""
    prefix = f"{trial.variant.removesuffix('-skill')}-" if trial.variant else ""
    return f"outputs/{trial.item.id}/{prefix}{trial.iteration}.md"


def _verdict_json(verdict: Verdict, words: tuple[str, str]) -> dict[str, Any]:
    entry = {
        "id": verdict.id,
        "text": verdict.text,
        "verdict": "unverified" if verdict.flaw else words[not verdict.yes],
        "reason": verdict.flaw or verdict.reason,
        "quotes": verdict.quotes,
    }
    if verdict.output_quotes is not None:
        entry["output_quotes"] = verdict.output_quotes
    return entry
