"""Turns answers in the System One form into decisions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from ...formats.fields import Fields
from .pack import CHOICE, NO, NOUL, YES, Question


@dataclass(frozen=True)
class Decision:
    label: str
    probability: float


def read_answers(answers: Fields, questions: Mapping[str, Question]) -> dict[str, Decision]:
    """The decision on each question that has an answer. Faults go to the fields' diagnostics."""
    decisions = {}
    for name, question in questions.items():
        answer = answers.object(name)
        if (kind := answer.text("type")) and kind != question.type:
            answer.fail("type", f'is "{kind}", but the pack asks a {question.type}. Record again.')
        elif decision := _decide(answer, question):
            decisions[name] = decision
    return decisions


def _decide(answer: Fields, question: Question) -> Decision | None:
    if question.type == NOUL:
        if (yes := probability(answer, NOUL, NOUL in answer.data)) is None:
            return None
        return Decision(YES, yes) if yes >= 0.5 else Decision(NO, 1 - yes)
    given = answer.object("probabilities")
    spread = {key: probability(given, key, True) or 0.0 for key in given.data}
    if not spread:
        return None
    likeliest = max(spread, key=spread.__getitem__)
    if question.type == CHOICE:
        label = answer.text(CHOICE) or likeliest
        return Decision(label, spread.get(label, spread[likeliest]))
    levels = {str(index): level for index, level in enumerate(question.labels)}
    for key in spread:
        if key not in levels:
            given.fail(key, f"is not a level's index, 0 to {len(levels) - 1}. Record again.")
    return Decision(levels.get(likeliest, ""), spread[likeliest])


def probability(fields: Fields, key: str, required: bool = False) -> float | None:
    value = fields.data.get(key)
    if type(value) in (Decimal, int) and 0 <= (number := float(fields.data[key])) <= 1:
        return number  # a recording holds thousands, and an exact fraction of each is slow
    exact = fields.ratio(key, required)
    return None if exact is None else float(exact)
