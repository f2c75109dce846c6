"""Drives a real host with a scripted model, or a real one, and checks what it did."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..grading.prompts import Judges, judge_systems
from ..hosts.binding import BoundBackend
from ..hosts.choose import COMMAND_ALONE, agent_host, agent_ref, bind_agent, choose_judge
from ..hosts.options import AUTO
from ..hosts.table import capabilities_of
from ..runs import runner
from ..runs.options import RunOptions
from ..runs.runner import PlannedRun
from ..suites.answer_keys import hidden_from_agents
from ..suites.scenarios.load import HOSTS, Scenario, load_scenarios
from ..suites.scenarios.plan import ScenarioPlan, reason_to_skip, source_hashes
from ..suites.scenarios.spec import ScenarioCase, ScenarioSpec

_LIVE_ITERATIONS = 3
_ONLY_LIVE = ("judge_backend", "judge_model", "judge_base_url", "max_cost", "input_price")


@dataclass(frozen=True)
class ScenarioOptions(RunOptions):
    """Each of `case` is an id, or `id=backend`. `thresholds` are by the names of their rates."""

    path: Path = Path()
    case: tuple[str, ...] = ()
    target_skill_file: Path | None = None
    iterations: int | None = None
    live: bool = False
    thresholds: Mapping[str, Fraction] = field(default_factory=dict)


def run_scenarios(options: ScenarioOptions, caller: Caller) -> Outcome:
    return runner.run(plan_scenarios(options, caller))


def plan_scenarios(options: ScenarioOptions, caller: Caller) -> PlannedRun:
    suite = load_scenarios(options.path, options.target_skill_file)
    scenarios = {scenario.id: scenario for scenario in suite.scenarios}
    cases = tuple(
        ScenarioCase.of(scenarios[name], host, reason_to_skip(scenarios[name], host, options.live))
        for name, host in _hosts(options, scenarios, caller).items()
    )
    agent = (options.model, options.command)
    agents = {case.item.id: agent_ref(case.host, *agent) for case in cases if not case.skip}
    if not agents:
        skipped = (f"{case.item.id}: is skipped. {case.skip}" for case in cases)
        raise AissertError(*skipped, "No scenario is left to run.")
    used = list(dict.fromkeys(model.backend for model in agents.values()))
    judge = _judge(options, used[0], caller)
    spec = ScenarioSpec(
        cases=cases,
        live=options.live,
        iterations=options.iterations or (_LIVE_ITERATIONS if options.live else 1),
        thresholds={**suite.thresholds, **options.thresholds},
        prices=options.prices,
        sources=source_hashes(suite),
        model_id=options.model_id or "",
        unread=suite.unread,
    )
    paths = {"scenarios": options.path, "folder": suite.folder}
    paths |= {"skill": options.target_skill_file} if options.target_skill_file else {}
    hidden = hidden_from_agents(
        caller.folder, suite.skills, *caller.hidden, options.run_dir, suite.folder
    )
    judges = Judges(judge.model, judge_systems()) if judge else None
    plan = ScenarioPlan(spec, suite, agents, judges, hidden, paths)
    bound = [] if options.dry_run else [bind_agent(host, *agent, caller.folder) for host in used]
    return PlannedRun(plan, [*bound, judge] if judge else bound, options, caller)


def _hosts(
    options: ScenarioOptions, scenarios: Mapping[str, Scenario], caller: Caller
) -> dict[str, str]:
    """The scenarios to run, each with its backend."""
    chosen: dict[str, str] = {}
    for word in options.case or scenarios:
        name, host = (word, "") if word in scenarios else word.partition("=")[::2]
        if name not in scenarios:
            close = get_close_matches(name, scenarios, 1, cutoff=0)[0]
            raise AissertError(f'--case: "{name}" is no scenario here. Did you mean "{close}"?')
        if host not in ("", *HOSTS):
            raise AissertError(f'--case: "{host}" is no backend. Choose from {", ".join(HOSTS)}.')
        if chosen.setdefault(name, host) != host:
            raise AissertError(f'--case: "{name}" has two backends. Run it once for each.')
    usual = ""
    if not all(chosen.values()):
        usual = agent_host(
            options.backend,
            caller,
            command=options.command,
            dry_run=options.dry_run,
            takes_command=True,
        )
    hosts = {name: host or usual for name, host in chosen.items()}
    if any(capabilities_of(host).needs_command for host in hosts.values()) != bool(options.command):
        raise AissertError(COMMAND_ALONE)
    return hosts


def _judge(options: ScenarioOptions, host: str, caller: Caller) -> BoundBackend | None:
    """Who reads the final messages of a live run. By default, the agent's own host."""
    if not options.live:
        for name in (name for name in _ONLY_LIVE if getattr(options, name) is not None):
            flag = "--" + name.replace("_", "-")
            raise AissertError(f"{flag}: is for a real model. Add --live, or leave it out.")
        return None
    backend = options.judge_backend or (host if capabilities_of(host).agent else AUTO)
    model = options.model if backend == host else None
    return choose_judge(replace(options, backend=backend, command=None, model=model), caller).judge
