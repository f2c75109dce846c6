"""The sessions of a scenario run, their oracles, and a judge after a live one that failed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...checks.oracles import capture_of, is_on_calls
from ...checks.tool_names import lacking_tools
from ...core.digest import digest
from ...core.errors import AissertError
from ...core.evidence import TURN_LIMIT
from ...core.request import LOCAL, TARGET, ModelRef, Request, Slot
from ...core.session import CALL, CANCEL, FAIL, SessionSpec
from ...core.workspace import Workspace
from ...grading import completion, oracles
from ...grading.checks import checked_on
from ...grading.conversation import played
from ...grading.grader import with_requests
from ...grading.prompts import Judges
from ...grading.trial import Trial
from ...grading.verdicts import review_reply
from ...hosts.table import capabilities_of, names_with, tools_of
from ...runs import version1
from ...runs.attempts import Objection
from ...runs.estimate import Estimate, of_sessions
from ...runs.exchange import Ask, Exchange
from ...runs.hiding import Checked
from ...runs.plan import Plan, Scored
from ...runs.recording import Recording
from ...runs.requests import context_of
from ..command_files import command_files
from .load import LIVE, Scenario, Scenarios
from .score import score
from .spec import KIND, ScenarioCase, ScenarioSpec


class ScenarioPlan(Plan):
    """`agents` says who runs each scenario that is not skipped. Only a live run has `judges`."""

    kind = label = KIND

    def __init__(
        self,
        spec: ScenarioSpec,
        suite: Scenarios,
        agents: Mapping[str, ModelRef],
        judges: Judges | None,
        hidden: tuple[Path, ...],
        paths: Mapping[str, Path],
    ) -> None:
        self.paths, self._agents = paths, agents
        self._judges = judges or Judges(LOCAL, {})
        self._graders = (oracles.NAME, completion.NAME) if judges else (oracles.NAME,)
        self._items = {case.item.id: case.item for case in spec.cases}
        self._workspaces = {
            s.id: _workspace(s, agents[s.id].backend, spec.live, suite.folder, hidden)
            for s in suite.scenarios
            if s.id in agents
        }
        every = (self._request(n, i + 1) for n in agents for i in range(spec.iterations))
        # Results have always hashed these keys, and programs may compare that hash.
        self._spec = replace(spec, hash=digest(sorted(version1.key_of(KIND, r) for r in every)))

    def settings(self) -> dict[str, Any]:
        return self._spec.to_json()

    def exchanges(self, ask: Ask) -> Iterator[Exchange]:
        for name in self._agents:
            for iteration in range(1, self._spec.iterations + 1):
                trial = self._trial(ask, name, iteration)
                yield from (*trial.abandoned, *trial.exchanges)

    def ready(self, ask: Ask, after: Slot | None) -> Iterable[Exchange]:
        return (
            self._trial(ask, after.case, after.iteration).exchanges
            if after
            else self.exchanges(ask)
        )

    def review(self, request: Request, text: str) -> Objection | None:
        return review_reply(request, text)

    def run_checks(self, exchange: Exchange) -> Checked:
        case = next(case for case in self._spec.cases if case.item.id == exchange.slot.case)
        return checked_on(case.item, exchange, *case.expect.checks)

    def to_repeat(self, recording: Recording, continuing: bool) -> Iterable[Exchange]:
        return score(self._spec, recording).to_repeat

    def estimate(self, ask: Ask) -> Estimate:
        return of_sessions(self.exchanges(ask), are_free=not self._spec.live)

    def finish(self, recording: Recording) -> Scored:
        return score(self._spec, recording)

    def _trial(self, ask: Ask, name: str, iteration: int) -> Trial:
        trial = played(self._items[name], self._request(name, iteration), self._judges, ask)
        return with_requests(trial, self._graders, self._judges, ask)

    def _request(self, name: str, iteration: int) -> Request:
        item, workspace = self._items[name], self._workspaces[name]
        asked = (Slot(name, iteration, TARGET), self._agents[name], {"input": item.snapshot})
        return Request(*asked, context=context_of(workspace), workspace=workspace)


def source_hashes(suite: Scenarios, as_first: bool = False) -> dict[str, str]:
    """Of all that each scenario gives its agent, and expects of it.

    `as_first` hashes its skills as the first release did.
    """
    return {
        s.id: digest(ScenarioCase.of(s).to_json(), context_of(place), place.oracle_files)
        for s in suite.scenarios
        for given in [_workspace(s, "", False, suite.folder, ())]
        for place in [given.as_first_hashed() if as_first else given]
    }


def _workspace(
    scenario: Scenario, host: str, live: bool, folder: Path, hidden: tuple[Path, ...]
) -> Workspace:
    setup, script = scenario.setup, () if live else scenario.script
    session = SessionSpec(host, script, setup.commands, (setup.plugin,) if setup.plugin else ())
    capture = capture_of((*scenario.oracles, *scenario.expect.checks))
    given = Workspace(setup.skill, setup.agent_config, hidden, capture, folder.resolve(), session)
    scripts = command_files(capture.commands, given.suite)
    return replace(
        given, oracle_files=scripts, conversation=ScenarioCase.of(scenario).item.conversation
    )


def reason_to_skip(scenario: Scenario, host: str, live: bool) -> str:
    """Empty if the scenario can run like this."""
    setup, can = scenario.setup, capabilities_of(host)
    staged = any(step.action in (FAIL, CANCEL) for step in scenario.script)
    if reason := scenario.skip.get(host) or (live and scenario.skip.get(LIVE)):
        return reason
    if scenario.turns and not can.agent:
        return f"Only the {' and '.join(names_with('agent'))} backends take a scenario's turns."
    if live and staged:
        return "Its script fails or cancels a turn, which a real model cannot be made to do."
    if not (live or scenario.script):
        return "It has no script, so it runs only with --live."
    if setup.agent_config.mcp and not can.agent:
        return f"The {host} backend cannot be given MCP servers."
    if shadowed := [name for name in can.own_programs if name in setup.commands]:
        return f"The {host} backend puts its own {shadowed[0]} ahead of the fixture."
    if scenario.expect.ending == TURN_LIMIT and not can.turn_limit:
        return f"Only the {' or '.join(names_with('turn_limit'))} backend has a turn limit."
    if live and not can.agent and any(map(is_on_calls, scenario.oracles)):
        return f"Its oracles look at tool calls, which a live {host} does not show."
    return _lacking_tool(scenario, host) if can.agent else ""


def _lacking_tool(scenario: Scenario, host: str) -> str:
    """Says which tool only another agent has. Raises for one that none has."""
    config, checks = scenario.setup.agent_config, (*scenario.oracles, *scenario.expect.checks)
    called = [step.target for step in scenario.script if step.action == CALL]

    def lacking(*hosts: str) -> list[str]:
        tools = [tool for name in hosts for tool in tools_of(name, config.tools)]
        return lacking_tools(checks, host, dict.fromkeys((*tools, *called)), config)

    if unknown := lacking(*names_with("agent")):
        raise AissertError(*(f"{scenario.id}: {message}" for message in unknown))
    return next(iter(lacking(host)), "")
