"""The sessions of a trigger run: a control that must fire, and then each query."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core.digest import digest
from ...core.request import TARGET, ModelRef, Request, Slot
from ...core.session import SessionSpec
from ...core.workspace import Workspace
from ...runs import version1
from ...runs.estimate import Estimate, of_sessions
from ...runs.exchange import Ask, Exchange
from ...runs.plan import Plan, Scored
from ...runs.recording import Recording
from ...runs.requests import context_of
from .queries import Query, TriggerSet
from .score import fired, score
from .spec import CONTROL, KIND, TriggerSpec

_CONTROL_TRIES = 3


@dataclass
class TriggerPlan(Plan):
    """`control` is the query that must fire. With `describe`, the host shows descriptions."""

    kind = label = KIND
    spec: TriggerSpec
    triggers: TriggerSet
    model: ModelRef
    control: str
    describe: bool
    hidden: tuple[Path, ...]
    paths: Mapping[str, Path]
    variant: str = ""

    def __post_init__(self) -> None:
        # Results have always hashed these keys, and programs may compare that hash.
        keys = [version1.key_of(KIND, self._request(query, 1)) for query in self.triggers.queries]
        self.spec = replace(self.spec, hash=digest(keys))

    def settings(self) -> dict[str, Any]:
        return self.spec.to_json()

    def exchanges(self, ask: Ask) -> list[Exchange]:
        return self._controls(ask) + self._queries(ask)

    def ready(self, ask: Ask, after: Slot | None) -> Iterable[Exchange]:
        if after and after.case != CONTROL:
            return ()
        controls = self._controls(ask)
        return self._queries(ask) if fired(controls[-1], self.spec) else controls

    def to_repeat(self, recording: Recording, continuing: bool) -> Iterable[Exchange]:
        return score(self.spec, recording).to_repeat

    def estimate(self, ask: Ask) -> Estimate:
        return of_sessions(self.exchanges(ask))

    def finish(self, recording: Recording) -> Scored:
        return score(self.spec, recording)

    def _controls(self, ask: Ask) -> list[Exchange]:
        """One miss may be the model's own noise, so it is asked again."""
        query = Query(CONTROL, self.control, True, self.triggers.agent_config)
        asked = [ask(self._request(query, 1))]
        while (
            len(asked) < _CONTROL_TRIES and asked[-1].answered and not fired(asked[-1], self.spec)
        ):
            asked.append(ask(self._request(query, len(asked) + 1)))
        return asked

    def _queries(self, ask: Ask) -> list[Exchange]:
        iterations = range(1, self.spec.iterations + 1)
        return [ask(self._request(query, n)) for query in self.triggers.queries for n in iterations]

    def _request(self, query: Query, iteration: int) -> Request:
        given = self.triggers
        session = SessionSpec(
            self.model.backend, offered=given.rivals, sought=given.skill, describe=self.describe
        )
        folder = given.folder.resolve()
        place = Workspace(None, query.agent_config, self.hidden, suite=folder, session=session)
        asked = (
            Slot(query.id, iteration, TARGET, 0, self.variant),
            self.model,
            {"input": query.text},
        )
        return Request(*asked, context=context_of(place), workspace=place)
