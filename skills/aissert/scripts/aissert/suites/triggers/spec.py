"""The settings of a trigger run: all that scoring needs beside the exchanges."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.digest import digest
from ...core.workspace import AgentConfig
from ...runs.recording import Recording
from ...runs.settings import read_prices, read_thresholds
from ...runs.usage import Prices
from .queries import Query, TriggerSet

KIND = "trigger"
CONTROL = "control"  # the case of the query that must fire before the others are asked


@dataclass(frozen=True)
class TriggerSpec:
    """`skill` is its label. `sources` has a hash of the skill, of each rival and of each query.

    `hash` is that of the queries as they are asked, with the host and the model.
    """

    skill: str
    host: str
    queries: tuple[Query, ...]
    iterations: int
    thresholds: Mapping[str, Fraction]
    prices: Prices | None
    sources: Mapping[str, str]
    warnings: tuple[str, ...] = ()
    model_id: str = ""
    hash: str = ""

    def to_json(self) -> dict[str, Any]:
        queries = [{"id": q.id, "query": q.text, "fires": q.should_trigger} for q in self.queries]
        return {**vars(self), "queries": queries, "prices": self.prices and vars(self.prices)}


def source_hashes(triggers: TriggerSet) -> dict[str, str]:
    return {
        "skill": triggers.skill.hash,
        **({"model": triggers.model} if triggers.model else {}),
        **{f"rival {rival.label}": rival.hash for rival in triggers.rivals},
        **{
            q.id: digest(q.text, q.should_trigger, q.agent_config.to_json())
            for q in triggers.queries
        },
    }


def read_spec(recording: Recording) -> TriggerSpec:
    fields = recording.fields()
    spec = TriggerSpec(
        skill=fields.text("skill", True),
        host=fields.text("host", True),
        queries=tuple(
            Query(q.text("id", True), q.text("query"), q.flag("fires"), AgentConfig())
            for q in fields.objects("queries", True)
        ),
        iterations=fields.integer("iterations", 1, True) or 1,
        thresholds=read_thresholds(fields),
        prices=read_prices(fields),
        sources=fields.object("sources", True).data,
        warnings=fields.texts("warnings"),
        hash=fields.text("hash"),
        model_id=fields.text("model_id"),
    )
    fields.diagnostics.raise_errors()
    return spec
