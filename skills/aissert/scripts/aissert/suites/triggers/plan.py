"""The sessions of a trigger run: a control that must fire, and then each query."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.request import TARGET, ModelRef, Slot
from ...core.session import SessionSpec
from ...core.workspace import Workspace
from ...runs.ledger import Ledger
from ...runs.usage import Prices
from ..sessions import Asked, Scored, ask_agent
from .queries import Query, TriggerSet
from .score import Run, score

CONTROL = "control"
_CONTROL_TRIES = 3


@dataclass(frozen=True)
class TriggerPlan:
    """`control` is the query that must fire. With `describe`, Codex shows descriptions."""

    triggers: TriggerSet
    who: ModelRef
    hidden: tuple[Path, ...]
    iterations: int
    control: str
    describe: bool
    prices: Prices | None

    @property
    def sessions(self) -> int:
        return 1 + len(self.triggers.queries) * self.iterations

    def questions(self, ledger: Ledger, after: Slot | None = None) -> Iterator[Asked]:
        if after is None or after.case == CONTROL:
            controls = self._controls(ledger)
            yield from controls
            for query in self.triggers.queries if self._fired(controls[-1]) else ():
                yield from self._trials(ledger, query)

    def score(self, ledger: Ledger) -> Scored:
        trials = [(query, self._trials(ledger, query)) for query in self.triggers.queries]
        run = Run(self.triggers, self.who.backend, self._controls(ledger), trials, self.prices)
        return score(run, ledger.calls)

    def _controls(self, ledger: Ledger) -> list[Asked]:
        """One miss may be the model's own noise, so it is asked again."""
        query = Query(CONTROL, self.control, True, self.triggers.agent_config)
        asked = [self._ask(ledger, query, 1)]
        while len(asked) < _CONTROL_TRIES and asked[-1].answered and not self._fired(asked[-1]):
            asked.append(self._ask(ledger, query, len(asked) + 1))
        return asked

    def _trials(self, ledger: Ledger, query: Query) -> list[Asked]:
        return [self._ask(ledger, query, n) for n in range(1, self.iterations + 1)]

    def _fired(self, asked: Asked) -> bool:
        return asked.picked(self.triggers.skill)

    def _ask(self, ledger: Ledger, query: Query, iteration: int) -> Asked:
        given = self.triggers
        session = SessionSpec(
            self.who.backend, offered=given.rivals, sought=given.skill, describe=self.describe
        )
        folder = given.folder.resolve()
        place = Workspace(None, query.agent_config, self.hidden, suite=folder, session=session)
        return ask_agent(ledger, Slot(query.id, iteration, TARGET), self.who, query.text, place)
