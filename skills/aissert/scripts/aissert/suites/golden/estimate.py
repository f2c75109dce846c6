"""What a run would cost, before any call."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator

from ...core.report import Report, Table
from ...core.request import EXTRACTOR, PRECISION, RECALL, TARGET, Usage
from ...grading.parts import MOST_CHARACTERS, MOST_FACTS
from ...grading.replies import SCHEMAS
from ...report.numbers import counted
from ...runs.usage import cost_of
from .recording import Recording, Trial
from .spec import SUPPLIED

CHARACTERS_PER_TOKEN = 4
_PER_VERDICT = 160  # characters: an id, a reason and a quote
_USUAL_OUTPUT = 600  # characters, for an item with no reference facts
_VERBOSITY = 1.5
_CAVEAT = (
    "No model was called. Tokens are rough: four characters each, with no retries, no thinking, "
    "and nothing for a host's own prompt and tools, which add over 10,000 to each target's call."
)


def estimate(recording: Recording) -> Report:
    """Counts only what the recording has yet to answer."""
    spec = recording.spec
    calls: Counter[str] = Counter()
    read: Counter[str] = Counter()
    written: Counter[str] = Counter()

    def add(name: str, role: str, sent: float, received: float) -> None:
        fixed = len(spec.prompts[role].system) + len(json.dumps(SCHEMAS.get(role, "")))
        calls[name] += 1
        read[name] += round((fixed + sent) / CHARACTERS_PER_TOKEN)
        written[name] += round(received / CHARACTERS_PER_TOKEN)

    for line in spec.canary.lines if spec.canary else ():
        if not recording.canary_question(line, 0).answered:
            answers = len(line.labels) + len(line.expectations)
            add("canary", line.judge, len(str(line.payload)), answers * _PER_VERDICT)
    for trial in recording.trials():
        for role, sent, received in _open_calls(trial):
            if spec.answerer(role).backend != SUPPLIED:
                add(role, role, sent, received)
    total = Usage(sum(read.values()), sum(written.values()))
    cost = cost_of(total, spec.prices)
    rows = tuple(
        (name, f"{calls[name]:,}", f"{read[name]:,}", f"{written[name]:,}") for name in calls
    )
    return Report(
        kind="dry-run",
        subject=f"an estimate of {counted(sum(calls.values()), 'call')}",
        notes=(_CAVEAT,),
        tables=(Table("Estimate", ("role", "calls", "tokens in", "tokens out"), rows),),
        hashes=spec.hashes,
        usage={"calls": sum(calls.values()), **vars(total), "cost_usd": cost, "estimated": True},
    )


def _open_calls(trial: Trial) -> Iterator[tuple[str, float, float]]:
    """The role of each unanswered job, and the characters that it would send and receive."""
    item = trial.item
    if trial.complete:
        return
    facts = sum(len(fact.text) for fact in item.judged)
    output = len(trial.output) or facts * _VERBOSITY or _USUAL_OUTPUT
    claims, source = len(item.facts) * _VERBOSITY, len(item.snapshot) + facts
    # For each role: its jobs, what each is sent, and what they share out of text and of reply.
    stages = {
        TARGET: (1, len(item.snapshot), 0, output),
        RECALL: (len(item.judged) / MOST_FACTS, output, facts, len(item.judged) * _PER_VERDICT),
        EXTRACTOR: (bool(item.facts) * output / MOST_CHARACTERS, 0, output, 2 * output),
        PRECISION: (claims / MOST_FACTS, source, output, claims * _PER_VERDICT),
    }
    for role, (guess, each, shared, received) in stages.items():
        known = [question.answered for question in trial.questions if question.slot.role == role]
        jobs = len(known) or math.ceil(guess)
        for _ in range(jobs - sum(known)):
            yield role, each + shared / jobs, received / jobs
