"""Reference facts, criteria and forbidden claims: a judge looks for each in the output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ..core.request import EXTRACTOR, RECALL, Request
from ..report.gates import Range
from ..runs.exchange import Exchange
from .grader import Grade, Listing, both_ways, share
from .items import Item
from .metrics import CRITERIA, FORBIDDEN, REQUIRED
from .parts import batches
from .prompts import Judges
from .replies import VERDICTS, Verdict, verdicts_in
from .trial import Trial

NAME = "facts"
LISTINGS = {
    RECALL: Listing("reference_facts", VERDICTS[RECALL], "Missing facts", 40),
    FORBIDDEN: Listing("forbidden", ("made", "absent"), "Forbidden claims", 30, "Must not say: "),
    CRITERIA: Listing("criteria", ("met", "unmet"), "Unmet criteria", 60, "Criterion: "),
}
_NOTHING = Range(Fraction(0), Fraction(0))


def rates(item: Item) -> list[str]:
    required = any(fact.required for fact in item.facts)
    has = {
        RECALL: item.facts,
        REQUIRED: required,
        FORBIDDEN: item.forbidden,
        CRITERIA: item.criteria,
    }
    return [name for name, some in has.items() if some]


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    if done or not trial.output.strip():
        return []
    facts = [{"id": fact.id, "text": fact.text} for fact in trial.item.judged]
    slot = trial.slot(RECALL, NAME)
    return [judges.request(slot, {"text": trial.output, "facts": some}) for some in batches(facts)]


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    item = trial.item
    blank = (Verdict(f.id, f.text, False, "The output is blank.", (), None) for f in item.judged)
    by_id = {verdict.id: verdict for verdict in verdicts_in(done) or blank}
    by_id |= {f.id: replace(by_id[f.id], required=True) for f in item.facts if f.required}
    lists = {RECALL: item.facts, FORBIDDEN: item.forbidden, CRITERIA: item.criteria}
    lists[REQUIRED] = tuple(fact for fact in item.facts if fact.required)
    grades = {name: share([by_id[fact.id] for fact in lists[name]]) for name in rates(item)}
    if item.weights:
        weighed = both_ways(grades[RECALL].verdicts, lambda ids: _weight(item, ids))
        grades[RECALL] = replace(grades[RECALL], rate=weighed)
    if not verdicts_in(trial.asked(EXTRACTOR)):  # an output that claims nothing covers nothing
        grades |= {n: replace(grades[n], rate=_NOTHING) for n in (RECALL, REQUIRED) if n in grades}
    return grades


def _weight(item: Item, covered: set[str]) -> Fraction:
    if all(fact_id in covered for fact_id, weight in item.weights.items() if weight):
        return Fraction(1)  # the weights may add up to a hair under 1
    return min(sum((item.weights[fact_id] for fact_id in covered), Fraction()), Fraction(1))
