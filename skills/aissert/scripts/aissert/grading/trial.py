"""One case, under one variant, in one iteration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..core.evidence import Evidence
from ..core.request import ORACLE, TARGET, Slot
from ..runs.exchange import Exchange
from .items import Item


@dataclass(frozen=True)
class Trial:
    """`graded` holds what each grader has asked about it so far."""

    item: Item
    target: Exchange
    graded: Mapping[str, Sequence[Exchange]] = field(default_factory=dict)

    @property
    def iteration(self) -> int:
        return self.target.slot.iteration

    @property
    def variant(self) -> str:
        return self.target.slot.variant

    @property
    def identity(self) -> str:
        """The same in every run that holds this trial."""
        return self.target.call.identity if self.target.call else self.target.key

    @property
    def exchanges(self) -> list[Exchange]:
        return [self.target, *(exchange for asked in self.graded.values() for exchange in asked)]

    @property
    def complete(self) -> bool:
        return all(exchange.answered for exchange in self.exchanges)

    @property
    def evidence(self) -> Evidence | None:
        """What the target left, with the results of the commands that were run on it since."""
        evidence = self.target.evidence
        for exchange in self.asked(ORACLE):
            if evidence and exchange.evidence:
                evidence = replace(evidence, commands=exchange.evidence.commands)
        return evidence

    @property
    def output(self) -> str:
        """The final message or, if the item names one, the produced file; blank if it is absent."""
        if not self.item.output_file:
            return self.target.text
        evidence = self.target.evidence
        state = evidence.files.get(self.item.output_file) if evidence else None
        return (state.text or "") if state else ""

    def asked(self, role: str) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.slot.role == role]

    def slot(self, role: str, grader: str) -> Slot:
        """For a grader's request about this trial."""
        return Slot(self.item.id, self.iteration, role, 0, self.variant, grader)


def trials_in(exchanges: Iterable[Exchange], items: Iterable[Item]) -> list[Trial]:
    """A stored run's trials of these items, in the order of their targets."""
    by_id, targets = {item.id: item for item in items}, []
    graded: dict[object, dict[str, list[Exchange]]] = defaultdict(lambda: defaultdict(list))
    for exchange in exchanges:
        slot = exchange.slot
        if slot.role == TARGET and slot.case in by_id:
            targets.append(exchange)
        elif slot.iteration:
            graded[_trial_of(slot)][slot.grader].append(exchange)
    return [Trial(by_id[t.slot.case], t, dict(graded[_trial_of(t.slot)])) for t in targets]


def _trial_of(slot: Slot) -> tuple[str, int, str]:
    return slot.case, slot.iteration, slot.variant
