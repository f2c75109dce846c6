"""Has a model propose new items for a set, which then wait for `golden review`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..checks.wording import gist
from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report
from ..core.request import GROWER, Request, Slot
from ..core.secrets import hide_within
from ..grading.faults import faults_of
from ..grading.items import SKILL, Item
from ..grading.prompts import system_of
from ..grading.replies import fitting_object, objection_to, stored
from ..grading.schemas import closed_object
from ..hosts.choose import choose_judge
from ..report.numbers import counted
from ..runs import runner
from ..runs.attempts import Objection
from ..runs.estimate import Estimate, Guess, size_of
from ..runs.exchange import Ask, Exchange
from ..runs.options import RunOptions
from ..runs.plan import Plan, Scored
from ..runs.recording import Recording, earlier_backend
from ..runs.usage import usage_of
from ..suites.cases.draft import CRITERION, FACT, FORBIDDEN, Draft
from ..suites.cases.names import Names, slug
from ..suites.golden.load import find_target, target_not_found
from ..suites.skill_texts import target_system
from .authoring.places import is_set
from .authoring.store import Store
from .golden_place import find_set, next_step
from .improve.cases import Seal, by_lot, cases_of

KIND, TAG = "grow", "grown"
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_ITEM = closed_object(aim=_TEXT, input=_TEXT, facts=_TEXTS, criteria=_TEXTS, forbidden=_TEXTS)
_SCHEMA = closed_object(items={"type": "array", "items": _ITEM})
_KINDS = {"facts": FACT, "criteria": CRITERION, "forbidden": FORBIDDEN}
_ALIKE = 0.7  # the share of their words that two inputs have in common, if they are near-duplicates
_USUAL_ITEM = 900  # characters


@dataclass(frozen=True)
class GrowOptions(RunOptions):
    golden_set: Path | None = None
    count: int = 8
    target_skill: str | None = None
    target_skill_file: Path | None = None


def grow(options: GrowOptions, caller: Caller) -> Outcome:
    folder = find_set(options.golden_set, caller.folder)
    if not is_set(folder):
        raise AissertError(
            f"{shown(folder)}: is not a golden set, and your own case files are never changed. "
            "Make a set of them with `golden import`, and grow that."
        )
    golden = (store := Store(folder)).load()
    skill = find_target(golden, options.target_skill, options.target_skill_file, caller.folder)
    if skill is None:
        raise AissertError(target_not_found(golden))
    cases = cases_of(golden.items)
    seal = Seal(cases, SKILL in golden.grounding.sources)
    shown_items = [_shown(item) for item, case in zip(golden.items, cases) if not case.is_sealed]
    payload = {
        "skill": seal.without(target_system(skill)),
        "items": shown_items,
        "count": options.count,
    }
    pinned = golden.judge_model or golden.model
    judge = choose_judge(options, caller, pinned, earlier_backend(options.run_dir)).judge
    told = (system_of(GROWER), "Write new test items for this skill.", _SCHEMA)
    request = Request(Slot("new items", 1, GROWER), judge.model, hide_within(payload), *told)
    outcome = runner.run(
        runner.PlannedRun(_GrowPlan(request, store, options), [judge], options, caller)
    )
    if options.dry_run or outcome.afterwards:
        return outcome
    return replace(outcome, afterwards=[next_step(store.load(), drafted=True)])


@dataclass
class _GrowPlan(Plan):
    kind = label = KIND
    has_reports = False
    request: Request
    store: Store
    options: GrowOptions

    def __post_init__(self) -> None:
        self.paths = {"golden": self.store.folder}

    def settings(self) -> dict[str, Any]:
        return {"target": vars(self.request.model)}

    def exchanges(self, ask: Ask) -> list[Exchange]:
        return [ask(self.request)]

    def review(self, request: Request, text: str) -> Objection | None:
        return objection_to(_proposals, request, text)

    def estimate(self, ask: Ask) -> Estimate:
        return Estimate([Guess(GROWER, size_of(self.request), self.options.count * _USUAL_ITEM)])

    def finish(self, recording: Recording) -> Scored:
        """Write the new items."""
        (asked,), before = recording.exchanges, self.store.load().items
        proposals = stored(_proposals, asked)[: self.options.count] if asked.answered else []
        drafts = list(_drafts(proposals, before))
        if drafts:
            self.store.add(drafts)
            self.store.add_thresholds(before)
        dropped = f"Dropped, as empty or too like another item: {len(proposals) - len(drafts)}."
        report = Report(
            "golden",
            f"{shown(self.store.folder)}: {counted(len(drafts), 'new item')} to review",
            notes=(*self.store.notes, *([dropped] if len(drafts) < len(proposals) else [])),
            cases=tuple(CaseResult(draft.id, "pass", {"aim": draft.key}) for draft in drafts),
            errors=tuple(fault.message for fault in faults_of([asked])),
            usage=usage_of(recording.calls, self.options.prices),
            details={"folder": shown(self.store.folder), "dropped": len(proposals) - len(drafts)},
        )
        return Scored(report)


def _shown(item: Item) -> dict[str, Any]:
    lists = {"facts": item.facts, "criteria": item.criteria, "forbidden": item.forbidden}
    return {"input": item.snapshot, **{k: [fact.text for fact in v] for k, v in lists.items()}}


def _proposals(request: Request, text: str) -> list[Mapping[str, Any]]:
    return list(fitting_object(request, text, "items")["items"])


def _drafts(proposals: Sequence[Mapping[str, Any]], held: Sequence[Item]) -> Iterator[Draft]:
    """Python alone compares them with the sealed items."""
    seen, names = [gist(item.snapshot) for item in held], Names(item.id for item in held)
    for proposal in proposals:
        own = gist(proposal["input"])
        expected = [
            (kind, t.strip()) for key, kind in _KINDS.items() for t in proposal[key] if t.strip()
        ]
        if not (own and expected) or any(len(own & old) >= _ALIKE * len(own | old) for old in seen):
            continue
        seen.append(own)
        name = names.take(slug(proposal["aim"])[:40].strip("-") or TAG)
        draft = Draft(name, name, proposal["aim"], proposal["input"], statements=expected)
        draft.settings["tags"] = [TAG]
        if any(item.split for item in held):
            draft.settings["split"] = "test" if by_lot(name) else "train"
        yield draft
