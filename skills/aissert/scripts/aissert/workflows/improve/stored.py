"""An `improve` run's settings, and the lab that reads its stored exchanges and makes no request."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ...core.report import Notice
from ...core.request import EDITOR
from ...grading.faults import failed_jobs
from ...grading.metrics import RATES
from ...grading.replies import stored
from ...runs.exchange import Exchange
from ...runs.recording import Recording
from ...suites.golden import spec as golden
from ...suites.triggers import spec as triggers
from .cases import Case, Samples
from .edits import Files, Proposal, read_proposal
from .loop import Goal, Waiting
from .subjects import ACCURACY, GoldenSubject, TriggerSubject

KIND = "improve"


@dataclass(frozen=True)
class Settings:
    """`skill` is its name. `marks` are the hashes of the sealed cases, by id."""

    goal: Goal
    subject: GoldenSubject | TriggerSubject
    skill: str
    marks: Mapping[str, str]
    warnings: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        goal = self.goal
        own = {
            **vars(goal),
            "cases": [asdict(case) for case in goal.cases],
            "rate": goal.rate.name,
            "others": [spec.name for spec in goal.others],
        }
        subject = self.subject.spec.to_json()
        return {**vars(self), "goal": own, "subject": subject, "target": subject.get("target")}


def read_settings(run: Recording) -> Settings:
    fields = run.fields()
    goal, specs = fields.object("goal", True), {**RATES, ACCURACY.name: ACCURACY}
    cases = [
        Case(c.text("id", True), c.texts("given"), c.texts("expected"), c.flag("is_sealed"))
        for c in goal.objects("cases", True)
    ]
    rate, subject = goal.choice("rate", list(specs), True), fields.object("subject", True).data
    files, rounds = goal.object("files", True).data, goal.integer("rounds", 1, True) or 1
    others = [specs[name] for name in goal.texts("others") if name in specs]
    flags = (goal.flag("only_description"), goal.flag("is_source"))
    fields.diagnostics.raise_errors()
    inner = replace(run, kind=golden.EVAL, settings=subject)
    return Settings(
        Goal(files, cases, specs[rate], others, rounds, *flags),
        TriggerSubject(triggers.read_spec(inner))
        if flags[0]
        else GoldenSubject(golden.read_spec(inner)),
        fields.text("skill"),
        fields.object("marks").data,
        fields.texts("warnings"),
    )


class StoredLab:
    """Notes why it had to stop, if it did, in `errors` and `to_repeat`."""

    def __init__(
        self, subject: GoldenSubject | TriggerSubject, exchanges: Iterable[Exchange]
    ) -> None:
        self._subject = subject
        self.by_variant: dict[str, list[Exchange]] = defaultdict(list)
        for exchange in exchanges:
            self.by_variant[exchange.slot.variant].append(exchange)
        self.errors: list[str] = []
        self.to_repeat: list[Exchange] = []
        self.warnings: list[Notice] = []

    def measure(self, versions: Mapping[str, Files], cases: Sequence[str]) -> list[Samples]:
        if not all(self.by_variant[name] for name in versions):
            raise Waiting
        readings = [self._subject.read(name, cases, self.by_variant[name]) for name in versions]
        for reading in readings:
            self.errors += reading.errors
            self.to_repeat += reading.to_repeat
            self.warnings += reading.warnings
        if not all(reading.samples for reading in readings):
            raise Waiting
        return [reading.samples for reading in readings]

    def propose(self, number: int, payload: Mapping[str, Any]) -> Proposal:
        asked = self.by_variant[f"{EDITOR}{number}"]
        if asked and asked[0].answered:
            return stored(read_proposal, asked[0])
        self.errors += (fault.message for fault in failed_jobs(asked))
        self.to_repeat += (exchange for exchange in asked if exchange.failed)
        raise Waiting
