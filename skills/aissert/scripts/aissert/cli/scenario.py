"""`scenario`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from difflib import get_close_matches

from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..core.request import RECALL
from ..grading.metrics import SCENARIO
from ..grading.prompts import judging_prompts
from ..suites.scenarios.load import HOSTS, Scenario, load_scenarios
from ..suites.scenarios.plan import Live, ScenarioPlan, reason_to_skip
from . import options
from .choose import choose_judge
from .seats import MOUNTING, BoundBackend
from .sessions import DRY_RUN, agent_on, default_host, hidden_from_agents, hold

_LIVE_ITERATIONS = 3
_JUDGES = ("claude", "codex", "openai", "anthropic")
_ONLY_LIVE = ("judge_backend", "judge_model", "judge_base_url", "max_cost", "input_price")


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "DIR", "--path", "a folder of scenarios, or one of its files")
    add = parser.add_argument_group("what to run").add_argument
    add("--backend", choices=("auto", *HOSTS), default="auto", help="the agent (default: auto)")
    add("--command", metavar="CMD", help="your own agent: task on stdin, final message on stdout")
    add("--case", action="append", metavar="ID[=BACKEND]", help="only this one; repeatable")
    add("--target-skill-file", type=options.path, metavar="PATH", help="invoke this skill")
    add("--iterations", type=options.count, metavar="N", help="of each (default: 1; live, 3)")
    add = parser.add_argument_group("a real model").add_argument
    add("--live", action="store_true", help="run each task on a real model, with no script")
    add("--model", metavar="ID", help="the agent's model")
    add("--model-id", metavar="ID", help="a label to record in the results")
    add("--judge-backend", choices=_JUDGES, help="who reads final messages (default: the host)")
    add("--judge-model", metavar="ID", help="the judge's model")
    add("--judge-base-url", metavar="URL", help="for an openai or anthropic judge")
    add = parser.add_argument_group("gates").add_argument
    for name, gated in SCENARIO.items():
        flag = "--" + gated.gate_key.replace("_", "-")
        add(flag, dest=name, type=options.ratio, metavar="X", help="instead of the folder's")
    options.add_limits(parser, DRY_RUN)


def run(given: argparse.Namespace) -> Outcome:
    args = options.running_defaults(given)
    suite = load_scenarios(options.folder_of(args), args.target_skill_file)
    scenarios = {scenario.id: scenario for scenario in suite.scenarios}
    hosts = _hosts(args, scenarios)
    reasons = {n: reason_to_skip(scenarios[n], host, args.live) for n, host in hosts.items()}
    agents = {name: agent_on(host, args) for name, host in hosts.items() if not reasons[name]}
    if not agents:
        skipped = (f"{name}: is skipped. {reason}" for name, reason in reasons.items())
        raise AissertError(*skipped, "No scenario is left to run.")
    used = list(dict.fromkeys(who.backend for who in agents.values()))
    judge, prices = _judge(args, used[0]), options.prices_of(args)
    flagged = {name: value for name in SCENARIO if (value := getattr(args, name)) is not None}
    plan = ScenarioPlan(
        folder=suite.folder,
        scenarios={name: scenarios[name] for name in hosts},
        agents=agents,
        skipped={name: reason for name, reason in reasons.items() if reason},
        hidden=hidden_from_agents(args, suite.folder),
        iterations=args.iterations or (_LIVE_ITERATIONS if args.live else 1),
        live=Live(judge.who, judging_prompts()[RECALL], prices) if judge else None,
        thresholds={**suite.thresholds, **flagged},
    )
    return hold(args, plan, used, judge)


def _hosts(args: argparse.Namespace, scenarios: Mapping[str, Scenario]) -> dict[str, str]:
    """The scenarios to run, each with its backend."""
    chosen: dict[str, str] = {}
    for word in args.case or scenarios:
        name, host = (word, "") if word in scenarios else word.partition("=")[::2]
        if name not in scenarios:
            close = get_close_matches(name, scenarios, 1, cutoff=0)[0]
            raise AissertError(f'--case: "{name}" is no scenario here. Did you mean "{close}"?')
        if host not in ("", *HOSTS):
            raise AissertError(f'--case: "{host}" is no backend. Choose from {", ".join(HOSTS)}.')
        if chosen.setdefault(name, host) != host:
            raise AissertError(f'--case: "{name}" has two backends. Run it once for each.')
    usual = "" if all(chosen.values()) else default_host(args)
    hosts = {name: host or usual for name, host in chosen.items()}
    if ("command" in hosts.values()) != bool(args.command):
        raise AissertError("--backend command and --command CMD go together. Give both or neither.")
    return hosts


def _judge(args: argparse.Namespace, host: str) -> BoundBackend | None:
    if not args.live:
        for name in (name for name in _ONLY_LIVE if getattr(args, name) is not None):
            flag = "--" + name.replace("_", "-")
            raise AissertError(f"{flag}: is for a real model. Add --live, or leave it out.")
        return None
    backend = args.judge_backend or (host if host in MOUNTING else "auto")
    own = {"backend": backend, "command": None, "model": args.model if backend == host else None}
    return choose_judge(argparse.Namespace(**{**vars(args), **own})).judge
