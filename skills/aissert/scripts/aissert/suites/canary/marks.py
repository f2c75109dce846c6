"""Scores the judges against the canary's labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...core.report import Gate
from ...grading.faults import Fault
from ...grading.metrics import CANARY, CANARY_ADVICE, CANARY_CONTRADICTIONS, CONTROLS, MUTANTS
from ...grading.prompts import Judges, slot_of
from ...grading.simulated_user import move_in, request_for
from ...grading.verdicts import Verdict, verdicts_in
from ...report.gates import Range, apply, mean
from ...report.numbers import gate_figures
from ...runs.exchange import Ask, Exchange
from .lines import TOPICS, Canary, CanaryLine, Label


@dataclass(frozen=True)
class Mark:
    """Whether the judge agreed on one fact: for sure, and with unverified votes in its favour.

    One with a `topic` is about marking advice or a contradiction, and counts for that gate alone.
    """

    line: CanaryLine
    text: str
    expected: bool
    borderline: bool
    agreed: bool
    may_agree: bool
    reason: str
    kind: str = ""
    topic: str = ""


@dataclass(frozen=True)
class CanaryResult:
    """`marks` and `gates` are empty until all is answered. `unasked` counts what is still to go."""

    exchanges: tuple[Exchange, ...]
    unasked: int
    marks: tuple[Mark, ...]
    gates: tuple[Gate, ...]

    @property
    def ended(self) -> bool:
        return not self.unasked

    @property
    def passed(self) -> bool:
        return bool(self.gates) and all(gate.passed for gate in self.gates)


def ask_line(line: CanaryLine, votes: int, judges: Judges, ask: Ask) -> list[Exchange]:
    """The line's first asking and, if that disagreed with a label, its repeats."""

    def asked(repeat: int) -> Exchange:
        slot = slot_of(line.judge, line.id, 0, repeat)
        if not line.move:
            return ask(judges.request(slot, line.payload))
        said = ({"role": "user", "text": line.input}, {"role": "assistant", "text": line.text})
        return ask(request_for(line.move.user, said, slot, judges))

    first = asked(0)
    return [first, *map(asked, range(1, _askings(line, first, votes)))]


def _askings(line: CanaryLine, first: Exchange, votes: int) -> int:
    disagreed = first.answered and not all(mark.agreed for mark in _marks(line, first))
    return votes if disagreed else 1


def score_canary(canary: Canary, votes: int, exchanges: Iterable[Exchange]) -> CanaryResult:
    stored: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        if exchange.slot.iteration == 0:
            stored[exchange.slot.case].append(exchange)
    asked, unasked = [], 0
    for line in canary.lines:
        needed = _askings(line, stored[line.id][0], votes) if stored[line.id] else 1
        asked.append((line, of_line := stored[line.id][:needed]))
        unasked += needed - sum(exchange.call is not None for exchange in of_line)
    own = tuple(exchange for _, of_line in asked for exchange in of_line)
    if unasked or not all(exchange.answered for exchange in own):
        return CanaryResult(own, unasked, (), ())
    marks = tuple(
        _majority(cast)
        for line, of_line in asked
        for cast in zip(*(_marks(line, exchange) for exchange in of_line))
    )
    agreements = {
        name: _agreement(counted)
        for name in canary.thresholds
        if (counted := [mark for mark in marks if counts_for(name, mark)])
    }
    return CanaryResult(own, 0, marks, tuple(apply(CANARY, canary.thresholds, agreements)))


def failed_canary(canary: CanaryResult) -> list[Fault]:
    failed = [(gate.name, *gate_figures(gate)) for gate in canary.gates if not gate.passed]
    if any(exchange.failed for exchange in canary.exchanges):
        message = "The judges could not answer the canary, so no output was judged."
        return [Fault(f"{message} If their replies were at fault, try a stronger --judge-model.")]
    if not failed:
        return []
    figures = ", ".join(f"{name} {value}, needs {needed}" for name, value, needed in failed)
    message = (
        f"The judges failed the canary ({figures}), so their verdicts cannot be trusted. "
        "This says nothing about the skill. Try a stronger --judge-model."
    )
    return [Fault(message, canary.exchanges)]


def counts_for(gate: str, mark: Mark) -> bool:
    if mark.topic or gate in TOPICS:
        return gate == mark.topic
    if gate in (MUTANTS, CONTROLS):
        return mark.expected == (gate == CONTROLS)
    if gate == "canary_clear":
        return bool(mark.line.labels) and not mark.borderline
    return gate == f"canary_{mark.line.judge}"


def _agreement(marks: Sequence[Mark]) -> Range | None:
    return mean([Range(Fraction(mark.agreed), Fraction(mark.may_agree)) for mark in marks])


def _marks(line: CanaryLine, exchange: Exchange) -> Iterator[Mark]:
    if wanted := line.move:
        move = move_in(exchange)
        agreed = (move.action, set(move.told)) == (wanted.action, set(wanted.ids))
        text, made = (
            " ".join((a, *ids))
            for a, ids in ((wanted.action, wanted.ids), (move.action, move.told))
        )
        yield Mark(line, text, True, False, agreed, agreed, f"its move was: {made}")
    verdicts = verdicts_in([exchange])
    verified = [verdict for verdict in verdicts if not verdict.flaw]
    for expected in line.expectations:
        ways = (expected.is_met(verdicts), expected.is_met(verified))
        reason = f"it extracted: {' / '.join(verdict.text for verdict in verdicts) or 'nothing'}"
        topic = CANARY_ADVICE if expected.advice else ""
        yield Mark(line, expected.text, True, False, all(ways), any(ways), reason, topic=topic)
    for label, verdict in zip(line.labels, verdicts):
        yield _mark(line, label, verdict, verdict.yes)
        if label.contradicted is not None:
            label = replace(label, expected=label.contradicted)
            mark = _mark(line, label, verdict, verdict.contradicted)
            yield replace(mark, topic=CANARY_CONTRADICTIONS)


def _mark(line: CanaryLine, label: Label, verdict: Verdict, said: bool) -> Mark:
    return Mark(
        line,
        label.text,
        label.expected,
        label.borderline,
        agreed=said == label.expected and not verdict.flaw,
        may_agree=said == label.expected or bool(verdict.flaw),
        reason=f"unverified: {verdict.flaw}" if verdict.flaw else verdict.reason,
        kind=label.kind,
    )


def _majority(votes: Sequence[Mark]) -> Mark:
    """A vote that says what most of them say."""
    ranked = sorted(votes, key=lambda vote: (vote.agreed, vote.may_agree))
    return ranked[len(ranked) // 2]
