"""The plan of `improve`: the canary, and then the loop's stages, each a plan of its own suite."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.request import EDITOR, ModelRef, Request, Slot
from ...core.secrets import hide_within
from ...grading.prompts import system_of
from ...grading.replies import objection_to, stored
from ...runs.attempts import Objection
from ...runs.estimate import Estimate, Guess
from ...runs.exchange import Ask, Exchange
from ...runs.hiding import Checked
from ...runs.plan import Plan, Scored
from ...runs.recording import Recording
from .cases import Samples
from .edits import MOST_CHANGED, SCHEMA, Files, Proposal, read_proposal
from .loop import FINAL, MOST_AIMED, ORIGINAL, START, Waiting, improve
from .report import canary_of, score
from .stored import KIND, Settings

# From a variant's name, its files and its cases.
Stage = Callable[[str, Files, Sequence[str]], Plan]
_INSTRUCTION = "Propose one small edit to this skill."
_USUAL_FAILURES = 12_000  # characters


class ImprovePlan(Plan):
    """Whenever a stage ends, the loop runs again from its start over the replies so far."""

    kind = label = KIND

    def __init__(
        self,
        settings: Settings,
        canary: Plan | None,
        stage: Stage,
        editor: ModelRef,
        paths: Mapping[str, Path],
        say: Callable[[str], None],
    ) -> None:
        self.paths, self._settings, self._say = paths, settings, say
        self._canary, self._stage, self._editor = canary, stage, editor
        self._stages: dict[str, tuple[object, Plan]] = {}
        self._measured: dict[str, Samples] = {}
        self._asked: dict[str, list[Exchange]] = {}
        self._open: list[Exchange] = []  # of the stages under way
        self._told = 0

    def settings(self) -> dict[str, Any]:
        return self._settings.to_json()

    def exchanges(self, ask: Ask) -> list[Exchange]:
        self._measured, self._asked = {}, {}  # a reply may have been reopened
        self._advance(ask)
        return [exchange for asked in self._asked.values() for exchange in asked]

    def ready(self, ask: Ask, after: Slot | None) -> Iterable[Exchange]:
        following: list[Exchange] = []
        if after and (plan := self._plan_of(after)):
            following += plan.ready(ask, after)
        waiting = {e.key: e for e in (*self._open, *following) if not e.call}
        self._open = [e for e in waiting.values() if not ask(e.request).call]
        if after and self._open:
            return following
        self._advance(ask)
        plans = {name: self._plan_of(asked[0].slot) for name, asked in self._asked.items() if asked}
        self._open = [
            exchange
            for name, plan in plans.items()
            if name not in self._measured
            for exchange in (plan.ready(ask, None) if plan else self._asked[name])
        ]
        return self._open

    def review(self, request: Request, text: str) -> Objection | None:
        plan = self._plan_of(request.slot)
        return plan.review(request, text) if plan else objection_to(read_proposal, request, text)

    def run_checks(self, exchange: Exchange) -> Checked:
        plan = self._plan_of(exchange.slot)
        return plan.run_checks(exchange) if plan else {}

    def to_repeat(self, recording: Recording, continuing: bool) -> Iterable[Exchange]:
        return () if continuing else score(self._settings, recording.exchanges).to_repeat

    def estimate(self, ask: Ask) -> Estimate:
        """At most, every round's edit is tried in full. At least, nothing fails to begin with."""
        goal = self._settings.goal
        train, sealed = goal.named(sealed=False), goal.named(sealed=True)

        def calls(name: str, cases: Sequence[str]) -> Sequence[Guess]:
            return self._stage(name, goal.files, cases).estimate(ask).calls

        editing = Guess(EDITOR, sum(map(len, goal.files.values())) + _USUAL_FAILURES, MOST_CHANGED)
        each = [editing, *calls("aimed", train[:MOST_AIMED]), *2 * [*calls("tried", train)]]
        optional = [*goal.rounds * each, *calls(ORIGINAL, sealed), *calls(FINAL, sealed)]
        sure = [*(self._canary.estimate(ask).calls if self._canary else ()), *calls(START, train)]
        return Estimate([*sure, *(replace(guess, is_optional=True) for guess in optional)])

    def finish(self, recording: Recording) -> Scored:
        return score(self._settings, recording.exchanges)

    def _plan_of(self, slot: Slot) -> Plan | None:
        if slot.role == EDITOR:
            return None
        return self._stages[slot.variant][1] if slot.variant else self._canary

    def _advance(self, ask: Ask) -> None:
        if self._canary:
            self._asked[""] = list(self._canary.exchanges(ask))
            checked = canary_of(self._settings, self._asked[""])
            if checked and not checked.passed:
                return
            self._measured[""] = {}
        rounds = improve(self._settings.goal, _LiveLab(self, ask)).rounds
        for number, past in enumerate(rounds[self._told :], self._told + 1):
            self._say(f"Round {number}: {'kept' if past.is_kept else 'dropped'}: {past.why}")
        self._told = max(self._told, len(rounds))

    def measure(self, ask: Ask, name: str, files: Files, cases: Sequence[str]) -> Samples:
        """Empty until all of that variant's trials are scored."""
        if name not in self._measured:
            if self._stages.get(name, (None,))[0] != (files, cases):
                self._stages[name] = ((files, cases), self._stage(name, files, cases))
            asked = self._asked[name] = list(self._stages[name][1].exchanges(ask))
            if all(e.call for e in asked) and (
                found := self._settings.subject.read(name, cases, asked).samples
            ):
                self._measured[name] = found
        return self._measured.get(name, {})

    def propose(self, ask: Ask, number: int, payload: Mapping[str, Any]) -> Exchange:
        slot = Slot(f"round {number}", 1, EDITOR, variant=f"{EDITOR}{number}")
        told = (system_of(EDITOR), _INSTRUCTION, SCHEMA)
        self._asked[slot.variant] = [ask(Request(slot, self._editor, hide_within(payload), *told))]
        return self._asked[slot.variant][0]


class _LiveLab:
    def __init__(self, plan: ImprovePlan, ask: Ask) -> None:
        self._plan, self._ask = plan, ask

    def measure(self, versions: Mapping[str, Files], cases: Sequence[str]) -> list[Samples]:
        found = [self._plan.measure(self._ask, *version, cases) for version in versions.items()]
        if not all(found):
            raise Waiting
        return found

    def propose(self, number: int, payload: Mapping[str, Any]) -> Proposal:
        exchange = self._plan.propose(self._ask, number, payload)
        if not exchange.answered:
            raise Waiting
        return stored(read_proposal, exchange)
