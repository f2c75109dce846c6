"""Has the pipeline's extractor split known-good answers into facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.request import EXTRACTOR, ModelRef, Request, Slot
from ...core.workspace import AgentConfig, Workspace
from ...formats.fields import Diagnostics
from ...grading.parts import parts_of
from ...grading.prompts import judging_prompts
from ...grading.replies import Verdict
from ...runs.ledger import Ledger
from ...suites.golden.items import Item
from ...suites.golden.plan import FactSuite
from ...suites.golden.recording import Question, Recording, claims_of
from ...suites.golden.spec import Spec
from .draft import FACT, numbered, quoted
from .names import Names
from .store import Store


class Answers(Recording):
    """A question for each item's answer, or for each piece of a long one."""

    def __init__(self, items: Sequence[Item], who: ModelRef, ledger: Ledger) -> None:
        super().__init__(Spec("golden", judging_prompts(), who, who, None, {}), ledger)
        self.items = items

    def about(self, item: Item) -> list[Question]:
        slot = Slot(item.id, 1, EXTRACTOR)
        return [self._question(slot, {"output": part}) for part in parts_of(item.answer)]

    def questions(self) -> Iterator[Question]:
        return (question for item in self.items for question in self.about(item))


class DraftSuite(FactSuite):
    def __init__(self, answers: Answers) -> None:
        super().__init__(answers, Workspace(None, AgentConfig(), ()))
        self._answers = answers

    def ready(self, after: Slot | None) -> Iterator[Request]:
        if after is None:
            yield from (self._job(asked) for asked in self._answers.questions() if not asked.call)


def needs_facts(item: Item) -> bool:
    return bool(item.answer.strip()) and not (item.reviewed or item.facts)


def enter_facts(answers: Answers, store: Store, diagnostics: Diagnostics) -> dict[str, int]:
    """Write the extracted facts into their items, and say how many each got."""
    # Read again: a review may have gone on while the model worked.
    waiting = {item.id: item for item in store.load().items if needs_facts(item)}
    counts = {}
    for asked in answers.items:
        item, questions = waiting.get(asked.id), answers.about(asked)
        diagnostics.errors += dict.fromkeys(
            f"{q.slot}: failed: {q.call.problem}" for q in questions if q.call and q.failed
        )
        if item and item.answer == asked.answer and all(q.answered for q in questions):
            counts[item.id] = _enter(item, claims_of(questions), store, diagnostics)
    return counts


def _enter(item: Item, claims: Sequence[Verdict], store: Store, diagnostics: Diagnostics) -> int:
    taken = Names(fact.id for fact in item.judged)
    facts = numbered(FACT, (ruling.text.strip() for ruling in claims))
    diagnostics.warnings += [
        f"{item.id}: {quoted(ruling.text)} may not be what the answer says: {ruling.flaw}."
        for ruling in claims
        if ruling.flaw
    ]
    if facts:
        data = store.read(item.id)
        data["reference"]["reference_facts"] = [{**f, "id": taken.take(f["id"])} for f in facts]
        store.save(data)
    else:
        diagnostics.warnings.append(
            f"{item.id}: the extractor found no claim in the answer. Add facts in `golden review`."
        )
    return len(facts)
