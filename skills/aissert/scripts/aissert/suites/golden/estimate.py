"""Guesses the size of the calls that a canary line or a trial still needs."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...core.request import CRITERIA_JUDGE, EXTRACTOR, PRECISION, RECALL, TARGET, USER, Request
from ...grading.criteria import by_turn, calls_for
from ...grading.grounding import groundings
from ...grading.parts import MOST_CHARACTERS, MOST_FACTS
from ...grading.prompts import Judges, slot_of
from ...grading.trial import Trial
from ...runs.estimate import Guess, size_of
from ..canary.lines import CanaryLine

_PER_VERDICT = 160  # characters: an id, a reason and a quote
_USUAL_OUTPUT = 600  # characters, for an item with no reference facts
_PER_MOVE = 100
_PER_CLAIM = 75  # characters of output
_VERBOSITY = 1.5


def guess_line(line: CanaryLine, request: Request) -> Guess:
    answers = len(line.labels) + len(line.expectations)
    return Guess("canary", size_of(request), answers * _PER_VERDICT)


def guess_trial(trial: Trial, judges: Judges) -> Iterator[Guess]:
    """Requests that depend on an output which is not there yet are guessed from the item."""
    item = trial.item
    if trial.complete:
        return
    facts = sum(len(fact.text) for fact in item.facts)
    criteria = sum(len(fact.text) for fact in item.judged) - facts
    output = len(trial.output) or (facts + criteria) * _VERBOSITY or _USUAL_OUTPUT
    claims = (len(item.facts) * _VERBOSITY or output / _PER_CLAIM) if item.has_claims_judged else 0
    grounds = [len(text) for text, _ in groundings(item, judges.skill, None)] if claims else []
    yield from _turns(trial, judges, output)
    # For each judge: its calls, what each is sent, and what they share out of text and of reply.
    stages = {
        RECALL: (len(item.facts) / MOST_FACTS, output, facts, len(item.facts) * _PER_VERDICT),
        CRITERIA_JUDGE: (
            sum(len(calls_for(some, output)) for some in by_turn(item).values()),
            len(item.snapshot) + output,
            criteria,
            (len(item.judged) - len(item.facts)) * _PER_VERDICT,
        ),
        EXTRACTOR: (output / MOST_CHARACTERS if claims else 0, 0, output, 2 * output),
        PRECISION: (
            math.ceil(claims / MOST_FACTS) * len(grounds),
            sum(grounds) / (len(grounds) or 1),
            output * len(grounds),
            claims * _PER_VERDICT * len(grounds),
        ),
    }
    for judge, (guess, each, shared, received) in stages.items():
        known = [e.settled for e in trial.exchanges if e.slot.judge == judge]
        calls, slot = len(known) or math.ceil(guess), slot_of(judge, item.id, trial.iteration)
        fixed = size_of(judges.request(slot, {"facts": []}))
        for _ in range(calls - sum(known)):
            yield Guess(slot.role, fixed + each + shared / calls, received / calls)


def _turns(trial: Trial, judges: Judges, answer: float) -> Iterator[Guess]:
    """A simulated user may stop after any answer, so the turns beyond the next are optional."""
    user, first = trial.item.user, size_of(trial.target.request)
    turns, moves = (sum(e.answered for e in some) for some in (trial.turns, trial.asked(USER)))
    for turn in () if trial.has_run else range(trial.item.most_turns):
        is_optional = bool(user) and turn >= len(trial.turns)
        if turn >= turns:
            yield Guess(TARGET, first + turn * answer, answer, is_optional=is_optional)
        if user and turn >= moves:
            asked = size_of(judges.request(trial.slot(USER, ""), user.to_json()))
            yield Guess(USER, asked + (turn + 1) * answer, _PER_MOVE, is_optional=is_optional)
