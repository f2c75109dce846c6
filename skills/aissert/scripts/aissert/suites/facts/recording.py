"""The pipeline's questions, each with its answer if the ledger has one.

Planning and scoring both walk these, so they cannot disagree about what a run consists of.
Stored runs are looked up by these keys, so neither a key's recipe nor a payload may change.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...core.digest import digest
from ...core.errors import AissertError
from ...core.files import shown
from ...core.job import EXTRACTOR, PRECISION, RECALL, TARGET, Slot
from ...engine.ledger import ACCEPTED, FAILED, Call, Ledger
from .canary_lines import Line
from .items import Item, allowance_json
from .replies import BadReply, Ruling, read_reply
from .spec import Spec


@dataclass(frozen=True)
class Question:
    slot: Slot
    key: str
    payload: Mapping[str, Any]
    call: Call | None
    source: str

    @property
    def answered(self) -> bool:
        return self.call is not None and self.call.status == ACCEPTED

    @property
    def failed(self) -> bool:
        return self.call is not None and self.call.status == FAILED

    @property
    def text(self) -> str:
        return (self.call.text or "") if self.call and self.answered else ""

    @cached_property
    def rulings(self) -> tuple[Ruling, ...]:
        try:
            return read_reply(self.slot.role, self.payload, self.text) if self.answered else ()
        except BadReply as fault:
            raise AissertError(
                f"{self.source}: the reply for {self.slot} has been altered: {fault}. "
                "Restore the file, or delete that line and run again."
            ) from None


@dataclass(frozen=True)
class Trial:
    """One iteration of one item. A later question is None until, or unless, it is needed."""

    item: Item
    iteration: int
    target: Question
    extractor: Question | None = None
    recall: Question | None = None
    precision: Question | None = None

    @property
    def bare(self) -> bool:
        """Whether it runs without the skill, to measure the skill's lift."""
        return self.target.slot.repeat == 1

    @property
    def questions(self) -> list[Question]:
        return [q for q in (self.target, self.extractor, self.recall, self.precision) if q]

    @property
    def complete(self) -> bool:
        return all(question.answered for question in self.questions)


class Recording:
    def __init__(self, spec: Spec, ledger: Ledger) -> None:
        self.spec, self.ledger = spec, ledger
        self._source = shown(ledger.path)

    def trials(self) -> Iterator[Trial]:
        for item in self.spec.items:
            for iteration in range(1, self.spec.iterations + 1):
                for repeat in range(1 + self.spec.lift):
                    yield self.trial(item, iteration, repeat)

    def trial(self, item: Item, iteration: int, repeat: int) -> Trial:
        def ask(role: str, payload: Mapping[str, Any], *more: object) -> Question:
            return self._question(Slot(item.id, iteration, role, repeat), payload, *more)

        target = ask(TARGET, {"input": item.snapshot}, allowance_json(item.allowance))
        if not (target.text.strip() and item.judged):
            return Trial(item, iteration, target)
        expected = [{"id": fact.id, "text": fact.text} for fact in item.judged]
        recall = ask(RECALL, {"text": target.text, "facts": expected})
        if not item.facts:
            return Trial(item, iteration, target, recall=recall)
        extractor = ask(EXTRACTOR, {"output": target.text})
        claims = [{"id": claim.id, "text": claim.text} for claim in extractor.rulings]
        precision = (
            ask(PRECISION, {"text": self._grounding(item), "facts": claims}) if claims else None
        )
        return Trial(item, iteration, target, extractor, recall, precision)

    def canary_question(self, line: Line, repeat: int) -> Question:
        return self._question(Slot(line.id, 0, line.judge, repeat), line.payload)

    def _grounding(self, item: Item) -> str:
        facts = "\n".join(fact.text for fact in item.facts)
        return facts if self.spec.grounding == "reference" else f"{item.snapshot}\n\n{facts}"

    def _question(self, slot: Slot, payload: Mapping[str, Any], *more: object) -> Question:
        who = self.spec.answerer(slot.role)
        without_skill = slot.role == TARGET and slot.repeat
        key = digest(
            (slot.case, slot.iteration, slot.role, slot.repeat),
            (who.backend, who.address, who.model),
            "" if without_skill else self.spec.prompts[slot.role].hash,
            payload,
            *more,
        )
        return Question(slot, key, payload, self.ledger.end(slot, key), self._source)
