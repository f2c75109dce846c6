"""Reads a reply into answers in the System One form, which is what a recording holds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ...formats.fields import Diagnostics, Fields
from ...grading.replies import BadReply, brief, only_object
from .answers import probability, read_answers
from .pack import CHOICE, NO, NOUL, YES, Question

_PLACES = 6
_NEARLY_ALL = 0.99


def read_reply(text: str, questions: Mapping[str, Question], native: bool) -> dict[str, Any]:
    """A `native` reply is the System One API's, and is kept as it came. Others are normalised."""
    diagnostics = Diagnostics()
    given = Fields(only_object(text, "answers"), "", diagnostics).object("answers", True)
    if native:
        answers, decided = given.data, read_answers(given, questions)
        if not diagnostics.errors:
            diagnostics.errors += [
                f"{name}: has no answer" for name in questions if name not in decided
            ]
    else:
        answers = {name: _answer(q, _spread(given, q)) for name, q in questions.items()}
    if diagnostics.errors:
        raise BadReply(brief([error.rstrip(".") for error in diagnostics.errors]))
    return answers


def _spread(answers: Fields, question: Question) -> dict[str, float]:
    """Each label's probability, adding up to 1. Empty after a fault, which is remarked."""
    name, faults = question.id, answers.diagnostics.errors
    known = len(faults)
    if question.type == NOUL and not isinstance(answers.data.get(name), dict):
        yes = probability(answers, name, True)
        return {} if yes is None else {YES: yes, NO: 1 - yes}
    given = answers.object(name, True)
    for label in given.data:
        if label not in question.labels:
            given.fail(label, f"is not a label. Use only {', '.join(question.labels)}.")
    spread = {label: probability(given, label) or 0.0 for label in question.labels}
    total, absent = math.fsum(spread.values()), [key for key in spread if not given.has(key)]
    if len(faults) > known:
        return {}
    if absent and total < _NEARLY_ALL:  # scaling the rest up would invent a certainty
        given.fail("", f"leaves out {', '.join(absent)}. Give every label a probability.")
    elif not total:
        given.fail("", "gives every label 0. Make them add up to 1.")
    return {label: value / total for label, value in spread.items()} if total else {}


def _answer(question: Question, exact: Mapping[str, float]) -> dict[str, Any]:
    if not exact:
        return {}
    spread = {label: round(value, _PLACES) for label, value in exact.items()}
    if question.type == NOUL:
        return {"type": NOUL, NOUL: spread[YES]}
    if question.type == CHOICE:
        return {
            "type": CHOICE,
            CHOICE: max(spread, key=spread.__getitem__),
            "probabilities": spread,
        }
    return {"type": question.type, "probabilities": dict(enumerate(spread.values()))}
