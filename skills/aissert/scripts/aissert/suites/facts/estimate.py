"""What a run would cost, before any call."""

from __future__ import annotations

import json
from collections import Counter

from ...core.job import EXTRACTOR, PRECISION, RECALL, TARGET, Usage
from ...core.report import Report, Table
from ...engine.usage import cost_of
from ...report.numbers import counted
from .recording import Recording, Trial
from .replies import SCHEMAS

_CHARACTERS_PER_TOKEN = 4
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
        read[name] += round((fixed + sent) / _CHARACTERS_PER_TOKEN)
        written[name] += round(received / _CHARACTERS_PER_TOKEN)

    for line in spec.canary.lines if spec.canary else ():
        if not recording.canary_question(line, 0).answered:
            answers = len(line.labels) + len(line.expectations)
            add("canary", line.judge, len(str(line.payload)), answers * _PER_VERDICT)
    for trial in recording.trials():
        for role, (sent, received) in _open_calls(trial).items():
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


def _open_calls(trial: Trial) -> dict[str, tuple[float, float]]:
    """The characters that each unanswered job would send and receive."""
    item = trial.item
    if trial.complete:
        return {}
    facts = sum(len(fact.text) for fact in item.judged)
    output = len(trial.target.text) or facts * _VERBOSITY or _USUAL_OUTPUT
    claims = len(item.facts) * _VERBOSITY
    sizes: dict[str, tuple[float, float]] = {TARGET: (len(item.snapshot), output)}
    if item.judged:
        sizes[RECALL] = (output + facts, len(item.judged) * _PER_VERDICT)
    if item.facts:
        sizes[EXTRACTOR] = (output, 2 * output)
        sizes[PRECISION] = (len(item.snapshot) + facts + output, claims * _PER_VERDICT)
    done = {question.slot.role for question in trial.questions if question.answered}
    return {role: size for role, size in sizes.items() if role not in done}
