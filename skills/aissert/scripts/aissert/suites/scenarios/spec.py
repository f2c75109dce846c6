"""The settings of a scenario run: all that scoring needs beside the exchanges."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ...checks.oracles import parse_oracles
from ...core.workspace import AgentConfig
from ...formats.fields import Fields
from ...grading.items import Item
from ...runs.recording import Recording
from ...runs.settings import read_prices, read_thresholds
from ...runs.usage import Prices
from .load import Expectation, Scenario, parse_expectation

KIND = "scenario"


@dataclass(frozen=True)
class ScenarioCase:
    """A scenario as it is scored. `turns` is the length of its script.

    With a `skip`, which says why, it did not run.
    """

    item: Item
    description: str
    claim: str
    expect: Expectation
    turns: int
    has_shell: bool
    host: str
    skip: str

    @classmethod
    def of(cls, scenario: Scenario, host: str = "", skip: str = "") -> ScenarioCase:
        setup = scenario.setup
        item = Item(scenario.id, scenario.task, (), {}, AgentConfig(), oracles=scenario.oracles)
        item = replace(item, turns=scenario.turns)
        told = (scenario.description, setup.claim, scenario.expect, len(scenario.script))
        return cls(item, *told, "Bash" in setup.agent_config.tools, host, skip)

    def to_json(self) -> dict[str, Any]:
        expect = {**vars(self.expect), "checks": [check.to_json() for check in self.expect.checks]}
        return {
            "id": self.item.id,
            "task": self.item.snapshot,
            "messages": self.item.turns,
            "oracles": [oracle.to_json() for oracle in self.item.oracles],
            **{name: value for name, value in vars(self).items() if name != "item"},
            "expect": expect,
        }


@dataclass(frozen=True)
class ScenarioSpec:
    """`sources` has a hash of each scenario in the folder, with its skill and its files.

    `hash` is that of the sessions that run, with their hosts and models. `unread` are the files
    that look like scenarios, and were not run.
    """

    cases: tuple[ScenarioCase, ...]
    live: bool
    iterations: int
    thresholds: Mapping[str, Fraction]
    prices: Prices | None
    sources: Mapping[str, str]
    model_id: str = ""
    hash: str = ""
    unread: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        cases = [case.to_json() for case in self.cases]
        return {**vars(self), "cases": cases, "prices": self.prices and vars(self.prices)}


def read_spec(recording: Recording) -> ScenarioSpec:
    fields = recording.fields()
    spec = ScenarioSpec(
        cases=tuple(map(_case, fields.objects("cases", True))),
        live=fields.flag("live"),
        iterations=fields.integer("iterations", 1, True) or 1,
        thresholds=read_thresholds(fields),
        prices=read_prices(fields),
        sources=fields.object("sources").data,
        hash=fields.text("hash"),
        model_id=fields.text("model_id"),
        unread=fields.texts("unread"),
    )
    fields.diagnostics.raise_errors()
    return spec


def _case(fields: Fields) -> ScenarioCase:
    name, task, claim = fields.text("id", True), fields.text("task", True), fields.text("claim")
    turns = fields.texts("messages")
    oracles = parse_oracles(fields.objects("oracles", True), len(turns) + 1)
    return ScenarioCase(
        item=Item(name, task, (), {}, AgentConfig(), oracles=oracles, turns=turns),
        description=fields.text("description"),
        claim=claim,
        expect=parse_expectation(fields.object("expect"), (), claim, len(turns) + 1),
        turns=fields.integer("turns", 0) or 0,
        has_shell=fields.flag("has_shell"),
        host=fields.text("host", True),
        skip=fields.text("skip"),
    )
