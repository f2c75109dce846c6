"""Reference facts: the recall judge looks for each in the output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ..checks.quotes import source_of
from ..checks.statements import has_question, statements
from ..core.request import EXTRACTOR, RECALL, Request
from ..report.gates import Range
from ..runs.exchange import Exchange
from .grader import Grade, Listing, both_ways, share
from .items import Item
from .metrics import REQUIRED
from .parts import batches
from .prompts import Judges
from .schemas import VERDICTS
from .trial import Trial
from .verdicts import Verdict, verdicts_in

NAME = "facts"
LISTINGS = {RECALL: Listing("reference_facts", VERDICTS[RECALL], "Missing facts", 40)}
_NOTHING = Range(Fraction(0), Fraction(0))


def rates(item: Item) -> list[str]:
    if any(fact.required for fact in item.facts):
        return [RECALL, REQUIRED]
    return [RECALL] if item.facts else []


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    if done or not trial.output.strip():
        return []
    facts = [{"id": fact.id, "text": fact.text} for fact in trial.item.facts]
    slot = trial.slot(RECALL, NAME)
    return [judges.request(slot, {"text": trial.output, "facts": some}) for some in batches(facts)]


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    item, verdicts = trial.item, _verdicts(trial)
    grades = {RECALL: share(verdicts)}
    if item.weights:
        weighed = both_ways(verdicts, lambda ids: _weight(item, ids))
        grades[RECALL] = replace(grades[RECALL], rate=weighed)
    if REQUIRED in rates(item):
        grades[REQUIRED] = share([verdict for verdict in verdicts if verdict.required])
    if covers_nothing(trial) and not verdicts_in(trial.asked(EXTRACTOR)):
        return {name: replace(grade, rate=_NOTHING) for name, grade in grades.items()}
    return grades


def covers_nothing(trial: Trial) -> bool:
    """Whether the item has facts, and the output is not known to hold one, as a refusal is not."""
    return bool(trial.item.facts) and not _covering_quotes(trial)


def states_a_fact(trial: Trial) -> bool:
    """Whether it covers a reference fact in some other way than by asking a question."""
    if not (quotes := _covering_quotes(trial)) or not has_question(trial.output):
        return bool(quotes)
    spans = [span for quote in quotes for span in source_of(trial.output).spans(quote)]
    return any(a < end and start < b for start, end in statements(trial.output) for a, b in spans)


def _covering_quotes(trial: Trial) -> list[str]:
    return [quote for v in _verdicts(trial) if v.yes and not v.flaw for quote in v.quotes]


def _verdicts(trial: Trial) -> list[Verdict]:
    judged = {verdict.id: verdict for verdict in verdicts_in(trial.graded.get(NAME, ()))}
    return [
        (judged.get(fact.id) or trial.nothing_on(fact))._replace(required=fact.required)
        for fact in trial.item.facts
    ]


def _weight(item: Item, covered: set[str]) -> Fraction:
    if all(fact_id in covered for fact_id, weight in item.weights.items() if weight):
        return Fraction(1)  # the weights may add up to a hair under 1
    return min(sum((item.weights[fact_id] for fact_id in covered), Fraction()), Fraction(1))
