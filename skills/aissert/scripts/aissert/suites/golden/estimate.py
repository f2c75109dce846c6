"""Guesses the size of the calls that a canary line or a trial still needs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from ...core.errors import AissertError
from ...core.request import (
    CRITERIA_JUDGE,
    EXTRACTOR,
    PRECISION,
    RECALL,
    TARGET,
    USER,
    Request,
    Usage,
)
from ...grading.criteria import by_turn, calls_for
from ...grading.grounding import groundings
from ...grading.parts import MOST_CHARACTERS, MOST_FACTS
from ...grading.prompts import Judges, slot_of
from ...grading.trial import Trial, trials_in
from ...grading.verdicts import verdicts_in
from ...runs.estimate import CHARACTERS_PER_TOKEN, LONG_OUTPUT, Guess, size_of
from ...runs.folder import is_run
from ...runs.recording import open_recording
from ..canary.lines import CanaryLine
from .spec import Spec, read_spec

_PER_VERDICT = 160  # characters: an id, a reason and a quote
_USUAL_OUTPUT = 600  # characters, for an item with no reference facts
_PER_MOVE = 100
_PER_CLAIM = 75  # characters of output
_VERBOSITY = 1.5


def guess_line(line: CanaryLine, request: Request) -> Guess:
    answers = len(line.labels) + len(line.expectations)
    return Guess("canary", size_of(request), answers * _PER_VERDICT)


@dataclass(frozen=True)
class OutputSize:
    """A trial's judged output, and what its call sent and received, all in characters.

    `claims` is 0 if none were drawn from it, and `sent` if the backend did not tell.
    """

    output: float
    claims: float = 0
    sent: float = 0
    received: float = 0


def earlier_sizes(runs: Iterable[Path | None], spec: Spec) -> dict[str, OutputSize]:
    """The mean for each item that these runs hold, and under "" for all of them."""
    sizes = defaultdict(list)
    for run in {run.resolve() for run in runs if run and is_run(run)}:
        with suppress(AissertError):  # a damaged one tells nothing, and a run can still go on
            recording = open_recording(run)
            for trial in trials_in(recording.exchanges, read_spec(recording).items):
                if trial.has_run and not trial.variant:
                    sizes[trial.item.id].append(size := _size(trial, spec))
                    sizes[""].append(size)
    return {name: _mean(group) for name, group in sizes.items()}


def _size(trial: Trial, spec: Spec) -> OutputSize:
    first = trial.target
    is_alike = first.request.model.backend == spec.target.backend
    usage = first.call.usage if first.call and is_alike else Usage()
    return OutputSize(
        output=len(trial.output),
        claims=len(verdicts_in(trial.asked(EXTRACTOR))),
        sent=(usage.input_tokens or 0) * CHARACTERS_PER_TOKEN,
        received=(usage.output_tokens or 0) * CHARACTERS_PER_TOKEN,
    )


def _mean(sizes: Sequence[OutputSize]) -> OutputSize:
    return OutputSize(*(sum(column) / len(sizes) for column in zip(*map(astuple, sizes))))


def guess_trial(trial: Trial, judges: Judges, sizes: Mapping[str, OutputSize]) -> list[Guess]:
    """An output that is not there yet has its size from `sizes`, or else a range."""
    item, earlier = trial.item, sizes.get(trial.item.id, sizes.get(""))
    if trial.complete:
        return []
    if trial.target.answered and (trial.has_run or not earlier):
        return list(_guesses(trial, judges, OutputSize(len(trial.output) or _USUAL_OUTPUT)))
    if earlier:
        return [replace(call, is_measured=True) for call in _guesses(trial, judges, earlier)]
    short = sum(len(fact.text) for fact in item.judged) * _VERBOSITY or _USUAL_OUTPUT
    first, *rest = _guesses(trial, judges, OutputSize(short, len(item.facts) * _VERBOSITY))
    long = _guesses(trial, judges, OutputSize(max(LONG_OUTPUT, short)))
    return [replace(first, at_most=tuple(long)), *(replace(call, at_most=()) for call in rest)]


def _guesses(trial: Trial, judges: Judges, size: OutputSize) -> Iterator[Guess]:
    item, output = trial.item, size.output
    facts = sum(len(fact.text) for fact in item.facts)
    criteria = sum(len(fact.text) for fact in item.judged) - facts
    claims = size.claims or max(len(item.facts) * _VERBOSITY, output / _PER_CLAIM)
    claims = claims if item.has_claims_judged else 0
    grounds = [len(text) for text, _ in groundings(item, judges.skill, None)] if claims else []
    yield from _turns(trial, judges, size)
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


def _turns(trial: Trial, judges: Judges, size: OutputSize) -> Iterator[Guess]:
    """A simulated user may stop after any answer, so the turns beyond the next are optional."""
    user, first = trial.item.user, max(size.sent, size_of(trial.target.request))
    answer = size.received or size.output
    turns, moves = (sum(e.answered for e in some) for some in (trial.turns, trial.asked(USER)))
    for turn in () if trial.has_run else range(trial.item.most_turns):
        is_optional = bool(user) and turn >= len(trial.turns)
        if turn >= turns:
            yield Guess(TARGET, first + turn * answer, answer, is_optional=is_optional)
        if user and turn >= moves:
            asked = size_of(judges.request(trial.slot(USER, ""), user.to_json()))
            yield Guess(USER, asked + (turn + 1) * answer, _PER_MOVE, is_optional=is_optional)
