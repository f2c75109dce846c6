"""Scores the judges against the canary's labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...core.report import Gate
from ...core.request import EXTRACTOR
from ...grading.metrics import CANARY, CONTROLS, MUTANTS
from ...report.gates import Range, apply, mean
from ..golden.recording import Question, Recording
from .lines import CanaryLine


@dataclass(frozen=True)
class Mark:
    """Whether the judge agreed on one fact: for sure, and with unverified votes in its favour."""

    line: CanaryLine
    text: str
    expected: bool
    borderline: bool
    agreed: bool
    may_agree: bool
    reason: str
    kind: str = ""


@dataclass(frozen=True)
class CanaryResult:
    """`marks` and `gates` are empty until every question is answered."""

    questions: tuple[Question, ...]
    marks: tuple[Mark, ...]
    gates: tuple[Gate, ...]

    @property
    def ended(self) -> bool:
        return all(question.call for question in self.questions)

    @property
    def passed(self) -> bool:
        return bool(self.gates) and all(gate.passed for gate in self.gates)


def questions_of(recording: Recording, line: CanaryLine) -> list[Question]:
    """The line's first asking and, if that disagreed with a label, its repeats."""
    first = recording.canary_question(line, 0)
    if not first.answered or all(mark.agreed for mark in _marks(line, first)):
        return [first]
    return [
        first,
        *(recording.canary_question(line, repeat) for repeat in range(1, recording.spec.votes)),
    ]


def score_canary(recording: Recording) -> CanaryResult | None:
    canary = recording.spec.canary
    if canary is None:
        return None
    asked = [(line, questions_of(recording, line)) for line in canary.lines]
    questions = tuple(question for _, of_line in asked for question in of_line)
    if not all(question.answered for question in questions):
        return CanaryResult(questions, (), ())
    marks = tuple(
        _majority(votes)
        for line, of_line in asked
        for votes in zip(*(_marks(line, question) for question in of_line))
    )
    agreements = {
        name: _agreement(counted)
        for name in canary.thresholds
        if (counted := [mark for mark in marks if counts_for(name, mark)])
    }
    return CanaryResult(questions, marks, tuple(apply(CANARY, canary.thresholds, agreements)))


def counts_for(gate: str, mark: Mark) -> bool:
    if gate in (MUTANTS, CONTROLS):
        return mark.expected == (gate == CONTROLS)
    if gate == "canary_clear":
        return mark.line.judge != EXTRACTOR and not mark.borderline
    return gate == f"canary_{mark.line.judge}"


def _agreement(marks: Sequence[Mark]) -> Range | None:
    return mean([Range(Fraction(mark.agreed), Fraction(mark.may_agree)) for mark in marks])


def _marks(line: CanaryLine, question: Question) -> list[Mark]:
    rulings = question.rulings
    if line.judge == EXTRACTOR:
        stated = [ruling.text for ruling in rulings]
        verified = [ruling.text for ruling in rulings if not ruling.flaw]
        reason = f"extracted: {' / '.join(stated) or 'nothing'}"
        met = [(e.text, (e.is_met(stated), e.is_met(verified))) for e in line.expectations]
        return [Mark(line, text, True, False, all(ways), any(ways), reason) for text, ways in met]
    return [
        Mark(
            line,
            label.text,
            label.expected,
            label.borderline,
            agreed=ruling.yes == label.expected and not ruling.flaw,
            may_agree=ruling.yes == label.expected or bool(ruling.flaw),
            reason=f"unverified: {ruling.flaw}" if ruling.flaw else ruling.reason,
            kind=label.kind,
        )
        for label, ruling in zip(line.labels, rulings)
    ]


def _majority(votes: Sequence[Mark]) -> Mark:
    """A vote that says what most of them say."""
    ranked = sorted(votes, key=lambda vote: (vote.agreed, vote.may_agree))
    return ranked[len(ranked) // 2]
