"""One case, under one variant, in one iteration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from ..checks.globs import matches
from ..core.evidence import Evidence
from ..core.request import TARGET, Slot
from ..runs.exchange import Exchange
from .items import ALL_MESSAGES, Fact, Item
from .verdicts import Verdict

ORACLES = "oracles"  # the grader whose requests add to the evidence


@dataclass(frozen=True)
class Trial:
    """`target` is its first turn, and `graded` what each grader has asked about it so far.

    In a conversation, `later` has the other turns and the simulated user's moves, in order, and
    `abandoned` the starts that were lost. `turn` is set on the view of one turn that `at` gives.
    """

    item: Item
    target: Exchange
    graded: Mapping[str, Sequence[Exchange]] = field(default_factory=dict)
    later: Sequence[Exchange] = ()
    abandoned: Sequence[Exchange] = ()
    turn: int = 0

    @property
    def iteration(self) -> int:
        return self.target.slot.iteration

    @property
    def variant(self) -> str:
        return self.target.slot.variant

    @property
    def name(self) -> str:
        return f"{self.item.id} #{self.iteration}"

    @property
    def identity(self) -> str:
        """The same in every run that holds this trial."""
        return self.target.call.identity if self.target.call else self.target.key

    @property
    def exchanges(self) -> list[Exchange]:
        graded = (exchange for asked in self.graded.values() for exchange in asked)
        return [self.target, *self.later, *graded]

    @property
    def has_run(self) -> bool:
        """Whether the agent has given its last answer, so that grading can begin."""
        return all(exchange.answered for exchange in (self.target, *self.later))

    @property
    def complete(self) -> bool:
        return all(exchange.settled for exchange in self.exchanges)

    @property
    def turns(self) -> list[Exchange]:
        """Those that it is about: all, or the one of a view."""
        turns = [self.target, *(e for e in self.later if e.slot.role == TARGET)]
        return turns[self.turn - 1 : self.turn] if self.turn else turns

    @property
    def answer(self) -> Exchange:
        return self.turns[-1]

    def at(self, turn: int) -> Trial | None:
        """One turn alone, or for 0 all of them. None if the conversation never came to it."""
        view = replace(self, turn=turn) if turn != self.turn else self
        return view if view.turns else None

    @cached_property
    def evidence(self) -> Evidence | None:
        """What the agent left, with the results of the commands that were run on it since."""
        if not (evidence := self.answer.evidence):
            return None
        if self.turn > 1 and (before := replace(self, turn=self.turn - 1).answer.evidence):
            evidence = evidence.since(before)
        for earlier in reversed(self.turns[:-1]):
            evidence = evidence.after(earlier.evidence or Evidence())
        for ran in self.graded.get(ORACLES, ()):
            if ran.evidence and ran.slot.repeat == self.turn:
                evidence = replace(evidence, commands=ran.evidence.commands)
        return evidence

    @property
    def messages(self) -> tuple[str, ...]:
        """The agent's. The last is its answer."""
        return tuple(message for turn in self.turns for message in messages_of(turn))

    @property
    def conversation(self) -> list[dict[str, str]]:
        """The `role` and `text` of all that was said, as far as it has been answered."""
        return [
            {"role": role, "text": text}
            for turn in self.turns
            if turn.answered
            for role, text in (
                ("user", turn.payload["input"]),
                ("assistant", "\n\n".join(messages_of(turn))),
            )
        ]

    @cached_property
    def output_files(self) -> dict[str, str]:
        """The texts of the files that are the output. A glob takes only what the agent changed."""
        states = self.evidence.files if self.evidence else {}
        return {
            name: state.text
            for pattern in self.item.output_patterns
            for name, state in sorted(states.items())
            if state.text is not None
            if name == pattern or (state.changed and matches(name, pattern))
        }

    @cached_property
    def output(self) -> str:
        """What claims, facts and checks are about. It is blank if its files were not made."""
        if self.item.output_patterns:
            return "\n\n".join(self.output_files.values())
        return "\n\n".join(self.messages) if self.item.output == ALL_MESSAGES else self.answer.text

    def nothing_on(self, fact: Fact) -> Verdict:
        """The verdict where there was nothing to show a judge."""
        files = " or ".join(self.item.output_patterns)
        reason = f"The output is blank{f': the agent wrote no text to {files}' if files else ''}."
        if not self.at(fact.turn):
            reason = f"The conversation ended before turn {fact.turn}."
        return Verdict(fact.id, fact.text, False, reason, (), None)

    def asked(self, role: str) -> list[Exchange]:
        """A request that was split is left out, and its halves stand for it."""
        return [e for e in self.exchanges if e.slot.role == role and not e.was_split]

    def slot(self, role: str, grader: str) -> Slot:
        """For a grader's request about this trial."""
        return Slot(self.item.id, self.iteration, role, 0, self.variant, grader)


def messages_of(turn: Exchange) -> tuple[str, ...]:
    return turn.evidence.messages if turn.evidence and turn.evidence.messages else (turn.text,)


def trials_in(exchanges: Iterable[Exchange], items: Iterable[Item]) -> list[Trial]:
    """A stored run's trials of these items, in the order of their targets."""
    by_id = {item.id: item for item in items}
    starts: dict[Slot, list[list[Exchange]]] = defaultdict(list)
    graded: dict[Slot, dict[str, list[Exchange]]] = defaultdict(lambda: defaultdict(list))
    for exchange in (e for e in exchanges if e.slot.iteration and e.slot.case in by_id):
        first = first_slot(exchange.slot)
        if exchange.slot.grader:
            graded[first][exchange.slot.grader].append(exchange)
        elif exchange.slot == first:
            starts[first].append([exchange])
        else:
            starts[first][-1].append(exchange)
    return [
        Trial(by_id[slot.case], last[0], dict(graded[slot]), last[1:], [*chain(*lost)])
        for slot, (*lost, last) in starts.items()
    ]


def first_slot(slot: Slot) -> Slot:
    """That of the first request of the same trial."""
    return Slot(slot.case, slot.iteration, TARGET, 0, slot.variant)
