"""Checks that a host picks a skill when it should, and only then."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..hosts.choose import NEEDS_PRICES, agent_host, agent_ref, bind_agent
from ..hosts.table import capabilities_of
from ..runs import runner
from ..runs.options import RunOptions
from ..runs.runner import PlannedRun
from ..suites.answer_keys import hidden_from_agents
from ..suites.triggers.plan import TriggerPlan
from ..suites.triggers.queries import load_triggers
from ..suites.triggers.spec import TriggerSpec, source_hashes


@dataclass(frozen=True)
class TriggerOptions(RunOptions):
    """`skill` and each `rival` are a path or an installed skill's name."""

    skill: str = ""
    queries: Path | None = None
    rival: tuple[str, ...] = ()
    iterations: int = 3
    control: str | None = None
    show_descriptions: bool = False
    thresholds: Mapping[str, Fraction] = field(default_factory=dict)


def run_triggers(options: TriggerOptions, caller: Caller) -> Outcome:
    return runner.run(plan_triggers(options, caller))


def plan_triggers(options: TriggerOptions, caller: Caller) -> PlannedRun:
    triggers = load_triggers(options.skill, options.queries, options.rival, caller.folder)
    skill, model = triggers.skill, options.model or triggers.model or None
    caller.say(f"Target: {shown(skill.entry)}")
    host, prices = agent_host(options.backend, caller, dry_run=options.dry_run), options.prices
    if options.max_cost is not None and not (prices or capabilities_of(host).reports_cost):
        raise AissertError(NEEDS_PRICES)
    spec = TriggerSpec(
        skill=skill.label,
        host=host,
        queries=triggers.queries,
        iterations=options.iterations,
        thresholds={**triggers.thresholds, **options.thresholds},
        prices=prices,
        sources=source_hashes(triggers),
        warnings=triggers.warnings,
        model_id=options.model_id or "",
    )
    rivals = {f"rival {rival.label}": rival.entry for rival in triggers.rivals}
    plan = TriggerPlan(
        spec=spec,
        triggers=triggers,
        model=agent_ref(host, model),
        control=options.control or f"Load the skill named {skill.label} now, and use it.",
        describe=options.show_descriptions and capabilities_of(host).hides_descriptions,
        hidden=hidden_from_agents(
            caller.folder, (skill, *triggers.rivals), *caller.hidden, options.run_dir, triggers.file
        ),
        paths={"skill": skill.entry, "queries": triggers.file, **rivals},
    )
    bound = [] if options.dry_run else [bind_agent(host, model)]
    return PlannedRun(plan, bound, options, caller)
