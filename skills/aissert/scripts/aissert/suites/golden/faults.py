"""What makes a recording's numbers untrustworthy, and which jobs to ask again to mend that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...core.report import Gate
from ...core.request import TARGET
from ...grading.replies import brief
from ...report.gates import undecided
from ...report.numbers import counted, gate_figures
from ..canary.marks import CanaryResult
from .outputs import ScoredTrial
from .recording import Question


@dataclass(frozen=True)
class Fault:
    message: str
    questions: Sequence[Question] = ()


def failed_jobs(questions: Iterable[Question]) -> list[Fault]:
    by_cause: dict[str, list[Question]] = defaultdict(list)
    for question in questions:
        if question.call and question.failed:
            lead = "" if question.call.text is None else "the reply was refused each time: "
            by_cause[f"{lead}{question.call.problem}"].append(question)
    return [
        Fault(f"{brief(list(dict.fromkeys(str(q.slot) for q in failed)))}: {cause}", failed)
        for cause, failed in by_cause.items()
    ]


def missed_extractions(outputs: Iterable[ScoredTrial]) -> list[Fault]:
    return [
        Fault(
            f"{asked[0].slot}: found no fact, yet the recall judge found a covered one. "
            "Run again, or try another --judge-model.",
            asked,
        )
        for output in outputs
        if output.extractor_missed and (asked := output.trial.extractor)
    ]


def models_of(questions: Iterable[Question]) -> list[str]:
    """The models known to have answered, the one that answered last at the end."""
    calls = sorted((q.call for q in questions if q.call and q.answered), key=lambda call: -call.at)
    return list(dict.fromkeys(call.model for call in calls if call.model))[::-1]


def changed_judge(questions: Iterable[Question]) -> list[Fault]:
    judging = [question for question in questions if question.slot.role != TARGET]
    models = models_of(judging)
    if len(models) < 2:
        return []
    message = (
        f"The judges changed model half-way: {', '.join(models)}. Pin one with --judge-model, "
        f"or run again to repeat what {models[-1]} did not answer."
    )
    return [Fault(message, [q for q in judging if q.call and q.call.model in models[:-1]])]


def doubtful_verdict(gates: Sequence[Gate], questions: Iterable[Question]) -> list[Fault]:
    if not undecided(gates):
        return []
    open_gates = [gate.name for gate in gates if not gate.passed]
    message = (
        f"The verdict on {' and '.join(open_gates)} depends on unverified facts, whose quotes are "
        "not in the text. Run again, or try another --judge-model."
    )
    return [Fault(message, doubted(questions))]


def doubted(questions: Iterable[Question]) -> list[Question]:
    """Those whose replies left a fact unverified."""
    return [
        question
        for question in questions
        if question.slot.role != TARGET and any(ruling.flaw for ruling in question.rulings)
    ]


def unfinished(jobs: int) -> list[Fault]:
    return [Fault(f"The run is unfinished: at least {counted(jobs, 'job')} to go.")] if jobs else []


def failed_canary(canary: CanaryResult) -> list[Fault]:
    failed = [(gate.name, *gate_figures(gate)) for gate in canary.gates if not gate.passed]
    if any(question.failed for question in canary.questions):
        message = "The judges could not answer the canary, so no output was judged."
        return [Fault(f"{message} If their replies were at fault, try a stronger --judge-model.")]
    if not failed:
        return []
    figures = ", ".join(f"{name} {value}, needs {needed}" for name, value, needed in failed)
    message = (
        f"The judges failed the canary ({figures}), so their verdicts cannot be trusted. "
        "This says nothing about the skill. Try a stronger --judge-model."
    )
    return [Fault(message, canary.questions)]
