"""Guesses the size of the calls that a canary line or a trial still needs."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...core.request import EXTRACTOR, PRECISION, RECALL, TARGET, Request
from ...grading.parts import MOST_CHARACTERS, MOST_FACTS
from ...grading.prompts import Judges
from ...grading.trial import Trial
from ...runs.estimate import Guess, size_of
from ..canary.lines import CanaryLine

_PER_VERDICT = 160  # characters: an id, a reason and a quote
_USUAL_OUTPUT = 600  # characters, for an item with no reference facts
_VERBOSITY = 1.5


def guess_line(line: CanaryLine, request: Request) -> Guess:
    answers = len(line.labels) + len(line.expectations)
    return Guess("canary", size_of(request), answers * _PER_VERDICT)


def guess_trial(trial: Trial, judges: Judges) -> Iterator[Guess]:
    """Requests that depend on an output which is not there yet are guessed from the item."""
    item = trial.item
    if trial.complete:
        return
    facts = sum(len(fact.text) for fact in item.judged)
    output = len(trial.output) or facts * _VERBOSITY or _USUAL_OUTPUT
    claims, source = len(item.facts) * _VERBOSITY, len(item.snapshot) + facts
    if not trial.target.answered:
        yield Guess(TARGET, size_of(trial.target.request), output)
    # For each role: its calls, what each is sent, and what they share out of text and of reply.
    stages = {
        RECALL: (len(item.judged) / MOST_FACTS, output, facts, len(item.judged) * _PER_VERDICT),
        EXTRACTOR: (output / MOST_CHARACTERS if item.facts else 0, 0, output, 2 * output),
        PRECISION: (claims / MOST_FACTS, source, output, claims * _PER_VERDICT),
    }
    for role, (guess, each, shared, received) in stages.items():
        known = [exchange.answered for exchange in trial.asked(role)]
        calls = len(known) or math.ceil(guess)
        fixed = size_of(judges.request(trial.slot(role, ""), {"facts": []}))
        for _ in range(calls - sum(known)):
            yield Guess(role, fixed + each + shared / calls, received / calls)
