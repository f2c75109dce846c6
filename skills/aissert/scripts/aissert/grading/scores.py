"""A trial with every grader's grades."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..checks.folding import fold
from ..core.request import PRECISION, RECALL
from ..report.gates import Range, worst_case
from .conversation import conversation_json
from .denials import allowing_for_denials
from .facts import states_a_fact
from .grader import Grade, answered, grader, listings
from .metrics import RATES
from .schemas import ADVICE
from .trial import Trial
from .verdicts import Verdict

_PROHIBITIONS = ("file_absent", "file_unchanged")


@dataclass(frozen=True)
class ScoredTrial:
    """`grades` has the item's rates, and `rates` those that this trial gave a figure for."""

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
        return not self.verdicts(PRECISION) and states_a_fact(self.trial)

    @property
    def is_doubtful(self) -> bool:
        """Whether a figure depends on how an unverified fact or a denial is counted."""
        return any(rate.low != rate.high for rate in self.rates.values())

    @property
    def is_idle(self) -> bool:
        """Whether its output is blank, on an item where that breaks no other rule."""
        item = self.trial.item
        if item.facts or item.criteria or fold(self.trial.output):
            return False
        on_its_work = (*item.oracles, *(check for check in item.checks if check.file))
        return all(check.negated or check.type in _PROHIBITIONS for check in on_its_work)

    @property
    def unverified(self) -> int:
        return sum(bool(verdict.flaw) for rate in listings() for verdict in self.verdicts(rate))

    def to_json(self) -> dict[str, Any]:
        calls = self.trial.evidence.tool_calls if self.trial.evidence else ()
        return {
            "iteration": self.trial.iteration,
            "output": output_path(self.trial),
            **dict.fromkeys(self.grades),
            **{name: worst_case(RATES[name], rate) for name, rate in self.rates.items()},
            **({"files": list(files)} if (files := made_files(self.trial)) else {}),
            **(conversation_json(self.trial) if self.trial.item.conversation else {}),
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
            grades.update(grader(name).score(trial, answered(trial.graded.get(name, ()))))
    grades = allowing_for_denials(trial, grades)
    rates = {name: grade.rate for name, grade in grades.items() if grade.rate}
    return ScoredTrial(trial, grades, rates)


def output_path(trial: Trial) -> str:
    """Where a run folder shows its output: `1.md`, `without-1.md` or `with-<variant>-1.md`."""
    prefix = {"": "", "without-skill": "without-"}.get(trial.variant, f"with-{trial.variant}-")
    return f"outputs/{trial.item.id}/{prefix}{trial.iteration}.md"


def made_files(trial: Trial) -> dict[str, bytes]:
    """What the agent made, by the paths that a run folder shows it under."""
    folder, evidence = output_path(trial).removesuffix(".md"), trial.evidence
    made = evidence.made_files() if evidence else {}
    return {f"{folder}-files/{name}": data for name, data in made.items()}


def _verdict_json(verdict: Verdict, words: tuple[str, str]) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "id": verdict.id,
        "text": verdict.text,
        "verdict": "unverified" if verdict.flaw else words[not verdict.yes],
        "reason": verdict.flaw or verdict.reason,
        "quotes": verdict.quotes,
    }
    if verdict.output_quotes is not None:
        entry["output_quotes"] = verdict.output_quotes
    if verdict.sources:
        entry |= {"source": verdict.sources[0], "quote_sources": verdict.sources}
    if verdict.advice:
        entry |= {"kind": ADVICE, "counted": verdict.counted}
    flags = {"contradicted": verdict.contradicted, "absence": verdict.absence}
    return entry | {name: True for name, is_set in flags.items() if is_set}
