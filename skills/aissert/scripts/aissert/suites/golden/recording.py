"""The pipeline's questions, each with its answer if the ledger has one.

Planning and scoring both walk these, so they cannot disagree about what a run consists of.
Stored runs are looked up by these keys, so neither a key's recipe nor a payload may change.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...checks.oracles import run_oracles
from ...checks.quotes import fold
from ...core.digest import digest
from ...core.errors import AissertError
from ...core.evidence import Evidence
from ...core.files import shown
from ...core.request import EXTRACTOR, PRECISION, RECALL, TARGET, Slot
from ...grading.parts import batches, parts_of
from ...grading.replies import BadReply, Verdict, read_reply
from ...runs.ledger import ACCEPTED, FAILED, Call, Ledger
from ..agent_config import agent_config_json
from ..canary.lines import CanaryLine
from .grounding import grounding_of
from .items import Item
from .spec import Spec

CLAIM_OF_SUCCESS = {
    "id": "done",
    "text": "Says that the requested task was completed successfully.",
}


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
    def rulings(self) -> tuple[Verdict, ...]:
        try:
            return read_reply(self.slot.role, self.payload, self.text) if self.answered else ()
        except BadReply as fault:
            raise AissertError(
                f"{self.source}: the reply for {self.slot} has been altered: {fault}. "
                "Restore the file, or delete that line and run again."
            ) from None


@dataclass(frozen=True)
class Trial:
    """One iteration of one item. A later stage is empty until, or unless, it is needed.

    A stage has several questions when the output or the list of facts is long.
    """

    item: Item
    iteration: int
    target: Question
    extractor: Sequence[Question] = ()
    recall: Sequence[Question] = ()
    precision: Sequence[Question] = ()
    completion: Sequence[Question] = ()

    @property
    def evidence(self) -> Evidence | None:
        return self.target.call.evidence if self.target.call and self.target.answered else None

    @property
    def output(self) -> str:
        """The final message or, if the item names one, the produced file; blank if it is absent."""
        if not self.item.output_file:
            return self.target.text
        state = self.evidence.files.get(self.item.output_file) if self.evidence else None
        return (state.text or "") if state else ""

    @property
    def bare(self) -> bool:
        """Whether it runs without the skill, to measure the skill's lift."""
        return self.target.slot.repeat == 1

    @property
    def questions(self) -> list[Question]:
        return [self.target, *self.extractor, *self.recall, *self.precision, *self.completion]

    @property
    def complete(self) -> bool:
        return all(question.answered for question in self.questions)


def rulings_of(stage: Sequence[Question]) -> list[Verdict]:
    return [ruling for question in stage for ruling in question.rulings]


def claims_of(extractor: Sequence[Question]) -> Sequence[Verdict]:
    """Numbered through. A claim that an earlier piece also made counts once."""
    claims = list(extractor[0].rulings) if extractor else []
    for question in extractor[1:]:
        seen = {fold(claim.text) for claim in claims}
        new = [claim for claim in question.rulings if fold(claim.text) not in seen]
        claims += [replace(claim, id=f"f{n}") for n, claim in enumerate(new, len(claims) + 1)]
    return claims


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

        def judge(role: str, text: str, facts: Sequence[Mapping[str, str]]) -> list[Question]:
            return [ask(role, {"text": text, "facts": batch}) for batch in batches(facts)]

        capture = item.capture
        looked_at = [(capture.files, capture.commands)] if capture.files or capture.commands else []
        given = agent_config_json(item.agent_config)
        trial = Trial(item, iteration, ask(TARGET, {"input": item.snapshot}, given, *looked_at))
        message, output = trial.target.text, trial.output
        if message.strip() and not all(
            seen.passed for seen in run_oracles(item.oracles, trial.evidence)
        ):
            trial = replace(trial, completion=judge(RECALL, message, [CLAIM_OF_SUCCESS]))
        if not (output.strip() and item.judged):
            return trial
        expected = [{"id": fact.id, "text": fact.text} for fact in item.judged]
        trial = replace(trial, recall=judge(RECALL, output, expected))
        if not item.facts:
            return trial
        extractor = [ask(EXTRACTOR, {"output": part}) for part in parts_of(output)]
        if not all(question.answered for question in extractor):
            return replace(trial, extractor=extractor)
        claims = [{"id": claim.id, "text": claim.text} for claim in claims_of(extractor)]
        source = grounding_of(item, self.spec.grounding, trial.evidence)
        return replace(trial, extractor=extractor, precision=judge(PRECISION, source, claims))

    def canary_question(self, line: CanaryLine, repeat: int) -> Question:
        return self._question(Slot(line.id, 0, line.judge, repeat), line.payload)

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
