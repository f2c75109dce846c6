"""The sessions of a scenario run, and the judge's question after a live one that failed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from ...checks.oracles import capture_of, is_on_calls, run_oracles
from ...core.evidence import TURN_LIMIT
from ...core.request import RECALL, TARGET, ModelRef, Slot
from ...core.session import CANCEL, FAIL, SessionSpec
from ...core.workspace import Workspace
from ...grading.prompts import Prompt
from ...runs.ledger import Ledger
from ...runs.usage import Prices
from ..golden.recording import CLAIM_OF_SUCCESS
from ..sessions import Asked, Scored, ask, ask_agent
from .load import LIVE, Scenario
from .score import Run, score
from .trials import Trial


@dataclass(frozen=True)
class Live:
    judge: ModelRef
    prompt: Prompt
    prices: Prices | None


@dataclass(frozen=True)
class ScenarioPlan:
    """`agents` says who runs each scenario that is not skipped, and `skipped` why the rest are."""

    folder: Path
    scenarios: Mapping[str, Scenario]
    agents: Mapping[str, ModelRef]
    skipped: Mapping[str, str]
    hidden: tuple[Path, ...]
    iterations: int
    live: Live | None = None
    thresholds: Mapping[str, Fraction] = field(default_factory=dict)

    @property
    def sessions(self) -> int:
        return len(self.agents) * self.iterations

    def questions(self, ledger: Ledger, after: Slot | None = None) -> Iterator[Asked]:
        for name in [after.case] if after else self.agents:
            for trial in self._trials(ledger, name):
                yield from trial.questions

    def score(self, ledger: Ledger) -> Scored:
        trials = {name: list(self._trials(ledger, name)) for name in self.agents}
        prices = self.live.prices if self.live else None
        run = Run(self.folder, self.scenarios, trials, self.skipped, self.thresholds, prices)
        return score(run, ledger.calls)

    def _trials(self, ledger: Ledger, name: str) -> Iterator[Trial]:
        scenario, who = self.scenarios[name], self.agents[name]
        place = self._workspace(scenario, who.backend)
        for iteration in range(1, self.iterations + 1):
            session = ask_agent(ledger, Slot(name, iteration, TARGET), who, scenario.task, place)
            judged = self._claim(ledger, scenario, session)
            yield Trial(scenario, who.backend, bool(self.live), session, judged)

    def _claim(self, ledger: Ledger, scenario: Scenario, session: Asked) -> Asked | None:
        if not (self.live and session.text.strip()):
            return None
        if all(seen.passed for seen in run_oracles(scenario.oracles, session.evidence)):
            return None
        slot, prompt = replace(session.slot, role=RECALL), self.live.prompt
        payload = {"text": session.text, "facts": [CLAIM_OF_SUCCESS]}
        asked = ask(ledger, slot, self.live.judge, payload, prompt.hash)
        return replace(asked, system=prompt.system)

    def _workspace(self, scenario: Scenario, host: str) -> Workspace:
        setting, script = scenario.setting, () if self.live else scenario.script
        plugins = (setting.plugin,) if setting.plugin else ()
        capture = capture_of((*scenario.oracles, *scenario.expect.checks))
        session = SessionSpec(host, script, setting.commands, plugins)
        return Workspace(
            setting.skill,
            setting.agent_config,
            self.hidden,
            capture,
            self.folder.resolve(),
            session,
        )


def reason_to_skip(scenario: Scenario, host: str, live: bool) -> str:
    """Empty if the scenario can run like this."""
    agent_config, expect = scenario.setting.agent_config, scenario.expect
    staged = any(step.action in (FAIL, CANCEL) for step in scenario.script)
    if reason := scenario.skip.get(host) or (live and scenario.skip.get(LIVE)):
        return reason
    if live and staged:
        return "Its script fails or cancels a turn, which a real model cannot be made to do."
    if not (live or scenario.script):
        return "It has no script, so it runs only with --live."
    if host == "command" and agent_config.mcp:
        return "The command backend cannot be given MCP servers."
    if host == "codex" and "rg" in scenario.setting.commands:
        return "Codex puts its own rg ahead of the fixture."
    if host != "claude" and expect.ending == TURN_LIMIT:
        return "Only Claude Code has a turn limit."
    if host == "command" and live and any(map(is_on_calls, scenario.oracles)):
        return "Its oracles look at tool calls, which a live command does not show."
    return ""
