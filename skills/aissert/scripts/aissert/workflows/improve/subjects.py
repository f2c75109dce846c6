"""What a skill can be improved against: a golden set, or for its description a trigger set."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from ...core.evidence import TURN_LIMIT
from ...core.metric import HIGHER, MetricSpec
from ...core.report import Notice
from ...core.request import PRECISION
from ...grading.denials import what_was_denied
from ...grading.grader import listings
from ...grading.metrics import CLEAN, CONTRADICTION, FORBIDDEN, RATES, REQUIRED
from ...grading.scores import ScoredTrial
from ...report.gates import Range
from ...runs.exchange import Exchange
from ...runs.recording import Recording
from ...runs.usage import usage_of
from ...suites.golden import score as golden
from ...suites.golden.spec import Spec
from ...suites.triggers import score as triggers
from ...suites.triggers.spec import TriggerSpec
from .cases import Miss, Sample, Samples

ACCURACY = MetricSpec("accuracy", HIGHER)  # the trials in which it fired, or did not, as it should


@dataclass(frozen=True)
class Reading:
    """One version's trials. `samples` is empty if they are unfinished or cannot be trusted."""

    samples: Samples
    errors: Sequence[str]
    to_repeat: Sequence[Exchange]
    warnings: Sequence[Notice] = ()


@dataclass(frozen=True)
class GoldenSubject:
    spec: Spec

    def part(self, variant: str, cases: Sequence[str]) -> Spec:
        """The canary is asked once for the whole run."""
        items = tuple(item for item in self.spec.items if item.id in cases)
        return replace(self.spec, items=items, variants=(variant,), canary=None)

    def read(self, variant: str, cases: Sequence[str], exchanges: Sequence[Exchange]) -> Reading:
        scored = golden.score(self.part(variant, cases), exchanges)
        if not (groups := scored.variants.get(variant, {})):
            return Reading({}, scored.report.errors, scored.to_repeat)
        denied = what_was_denied(output.trial for group in groups.values() for output in group)
        samples = {case: list(map(self._sample, group)) for case, group in groups.items()}
        return Reading(samples, (), (), [Notice("denied", denied)] if denied else [])

    def _sample(self, output: ScoredTrial) -> Sample:
        calls = [turn.call for turn in output.trial.turns if turn.call]
        used = usage_of(calls, self.spec.prices)
        spent = {key: used[key] for key in ("tokens", "cost_usd")}
        return Sample(output.rates, list(_misses(output)), output.trial.output, spent)


def _misses(output: ScoredTrial) -> Iterator[Miss]:
    for rate, listing in listings().items():
        unwanted = RATES[rate].is_ceiling
        for verdict in (v for v in output.verdicts(rate) if v.yes == unwanted and not v.flaw):
            what, is_promise = (
                f"{listing.title}: {verdict.text}",
                verdict.required or rate == FORBIDDEN,
            )
            # A claim is worded anew in each output, so all bad claims count as one failure.
            key = rate if rate == PRECISION else f"{rate} {verdict.id}"
            names = [rate] if verdict.counted else []
            names += [CLEAN] if rate == PRECISION and verdict.counted else []
            names += [CONTRADICTION] if verdict.contradicted else []
            names += [REQUIRED] if verdict.required else []
            yield Miss(key, tuple(names), what, verdict.reason, is_promise)


@dataclass(frozen=True)
class TriggerSubject:
    spec: TriggerSpec

    def part(self, cases: Sequence[str]) -> TriggerSpec:
        queries = tuple(query for query in self.spec.queries if query.id in cases)
        return replace(self.spec, queries=queries)

    def read(self, variant: str, cases: Sequence[str], exchanges: Sequence[Exchange]) -> Reading:
        spec = self.part(cases)
        scored = triggers.score(spec, Recording(Path(), "", {}, {}, exchanges))
        if scored.report.errors:
            return Reading({}, scored.report.errors, scored.to_repeat)
        samples = {
            query.id: [
                self._sample(e, query.should_trigger) for e in exchanges if e.slot.case == query.id
            ]
            for query in spec.queries
        }
        return Reading(samples, (), (), scored.report.warnings)

    def _sample(self, trial: Exchange, should_fire: bool) -> Sample:
        has_fired, name = triggers.fired(trial, self.spec), ACCURACY.name
        if trial.outcome.ending == TURN_LIMIT and not has_fired:  # it might yet have
            return Sample({name: Range(Fraction(0), Fraction(1))})
        is_right = Fraction(has_fired == should_fire)
        what = f"The skill should {'' if should_fire else 'not '}have been picked for this request."
        picked = f"Picked: {', '.join(trial.outcome.picked) or 'no skill'}."
        misses = [] if is_right else [Miss(name, (name,), what, picked)]
        return Sample({name: Range(is_right, is_right)}, misses, trial.text)
