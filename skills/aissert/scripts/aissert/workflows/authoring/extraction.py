"""Has the pipeline's extractor split known-good answers into facts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...core.files import shown
from ...core.report import CaseResult, Report, about_input
from ...core.request import EXTRACTOR, Request, Slot
from ...formats.fields import Diagnostics
from ...grading.extraction import claims_of
from ...grading.items import Item
from ...grading.parts import parts_of
from ...grading.prompts import Judges
from ...grading.verdicts import Verdict, review_reply
from ...report.numbers import counted
from ...runs.attempts import Objection
from ...runs.estimate import Estimate, Guess, size_of
from ...runs.exchange import Ask, Exchange
from ...runs.plan import Plan, Scored
from ...runs.recording import Recording
from ...runs.usage import Prices, usage_of
from ...suites.cases.draft import FACT, numbered, quoted
from ...suites.cases.names import Names
from .store import Store

KIND = "draft"


@dataclass
class DraftPlan(Plan):
    """A request for each piece of each of the `answers`, which go by their items' ids."""

    kind = label = KIND
    has_reports = False
    answers: Mapping[str, str]
    judges: Judges
    store: Store
    diagnostics: Diagnostics
    prices: Prices | None
    model_id: str | None

    def __post_init__(self) -> None:
        self.paths = {"golden": self.store.folder}

    def settings(self) -> dict[str, Any]:
        return {"target": vars(self.judges.model)}

    def exchanges(self, ask: Ask) -> Iterator[Exchange]:
        for name, answer in self.answers.items():
            slot = Slot(name, 1, EXTRACTOR)
            yield from (ask(self.judges.request(slot, {"output": p})) for p in parts_of(answer))

    def review(self, request: Request, text: str) -> Objection | None:
        return review_reply(request, text)

    def estimate(self, ask: Ask) -> Estimate:
        left = (exchange for exchange in self.exchanges(ask) if not exchange.answered)
        calls = [Guess(EXTRACTOR, size_of(e.request), 2 * len(e.payload["output"])) for e in left]
        return Estimate(calls, f"for {counted(len(self.answers), 'answer')}")

    def finish(self, recording: Recording) -> Scored:
        """Write the extracted facts into their items."""
        # Read again: a review may have gone on while the model worked.
        before = self.store.load().items
        waiting = {item.id: item for item in before if needs_facts(item)}
        by_item: dict[str, list[Exchange]] = {name: [] for name in self.answers}
        for exchange in recording.exchanges:
            by_item[exchange.slot.case].append(exchange)
        counts: dict[str, int | None] = dict.fromkeys(self.answers)
        for name, asked in by_item.items():
            self.diagnostics.errors += dict.fromkeys(
                f"{e.slot}: failed: {e.call.problem}" for e in asked if e.call and e.failed
            )
            item = waiting.get(name)
            if item and item.answer == self.answers[name] and all(e.answered for e in asked):
                counts[name] = _enter(item, claims_of(asked), self.store, self.diagnostics)
        self.store.add_thresholds(before)
        report = draft_report(self.store, counts, self.diagnostics)
        usage = usage_of(recording.calls, self.prices)
        return Scored(replace(report, usage=usage, model_id=self.model_id))


def needs_facts(item: Item) -> bool:
    return bool(item.answer.strip()) and not (item.reviewed or item.facts)


def draft_report(
    store: Store, counts: Mapping[str, int | None], diagnostics: Diagnostics
) -> Report:
    done = [count for count in counts.values() if count]
    made = f"{counted(sum(done), 'fact')} drafted for {counted(len(done), 'item')}"
    return Report(
        "golden",
        f"{shown(store.folder)}: {made if counts else 'no answer is waiting for its facts'}",
        notes=tuple(store.notes),
        cases=tuple(
            CaseResult(
                name, "error" if count is None else "pass" if count else "skipped", {"facts": count}
            )
            for name, count in counts.items()
        ),
        errors=tuple(diagnostics.errors),
        warnings=about_input(diagnostics.warnings),
        details={"folder": shown(store.folder)},
    )


def _enter(item: Item, claims: Sequence[Verdict], store: Store, diagnostics: Diagnostics) -> int:
    taken = Names(fact.id for fact in item.judged)
    facts = numbered(FACT, (claim.text.strip() for claim in claims))
    diagnostics.warnings += [
        f"{item.id}: {quoted(claim.text)} may not be what the answer says: {claim.flaw}."
        for claim in claims
        if claim.flaw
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
