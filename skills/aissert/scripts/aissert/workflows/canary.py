"""Checks the judges: against labelled facts, or on mutations of a set's own facts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.bundle import bundled
from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..formats.fields import Diagnostics
from ..grading.prompts import Judges, judge_systems
from ..hosts.choose import choose_judge
from ..runs import runner
from ..runs.options import RunOptions
from ..runs.recording import earlier_backend
from ..runs.runner import PlannedRun
from ..suites.canary.lines import Canary, load_canary
from ..suites.canary.mutations import mutated_canary
from ..suites.golden.load import load_golden
from ..suites.golden.plan import EvalPlan
from ..suites.golden.spec import Spec, canary_spec


@dataclass(frozen=True)
class CanaryOptions(RunOptions):
    """With no `canary`, the shipped one runs."""

    canary: Path | None = None


@dataclass(frozen=True)
class MutateOptions(RunOptions):
    golden_set: Path = Path()


def run_canary(options: CanaryOptions, caller: Caller) -> Outcome:
    return runner.run(plan_canary(options, caller))


def plan_canary(options: CanaryOptions, caller: Caller) -> PlannedRun:
    own, diagnostics = options.canary, Diagnostics()
    canary = load_canary(own or bundled("canary"), diagnostics)
    diagnostics.raise_errors()
    # Asking only the wrong answers again would flatter the judge in a measurement.
    votes = 1 if own and own.resolve() != bundled("canary") else Spec.votes
    return _planned(canary, {"canary": own}, diagnostics, options, caller, votes=votes)


def mutate(options: MutateOptions, caller: Caller) -> Outcome:
    return runner.run(plan_mutations(options, caller))


def plan_mutations(options: MutateOptions, caller: Caller) -> PlannedRun:
    diagnostics = Diagnostics()
    golden = load_golden(options.golden_set, diagnostics)
    diagnostics.raise_errors()
    canary = mutated_canary(golden.items)
    if all(label.expected for line in canary.lines for label in line.labels):
        raise AissertError(
            f"{shown(golden.folder)}: no reference fact can be mutated with a certain answer. "
            "Add plain facts that hold a number or a name."
        )
    pinned = golden.judge_model or golden.model
    return _planned(
        canary, {"golden": golden.folder}, diagnostics, options, caller, pinned, mutation=True
    )


def _planned(
    canary: Canary,
    paths: Mapping[str, Path | None],
    diagnostics: Diagnostics,
    options: RunOptions,
    caller: Caller,
    pinned: str = "",
    votes: int = Spec.votes,
    mutation: bool = False,
) -> PlannedRun:
    judge = choose_judge(options, caller, pinned, earlier_backend(options.run_dir)).judge
    judges = Judges(judge.model, judge_systems())
    spec = replace(canary_spec(canary, judges), votes=votes, mutation=mutation)
    spec = replace(spec, model_id=options.model_id or "", prices=options.prices)
    spec = replace(spec, warnings=tuple(diagnostics.warnings))
    return PlannedRun(EvalPlan(spec, judges, paths, caller.say), [judge], options, caller)
