"""Runs a skill on a golden set, and scores it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..core.bundle import bundled
from ..core.caller import Caller
from ..core.digest import digest
from ..core.errors import AissertError, collecting
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.request import SUPPLIED, ModelRef, Variant
from ..core.skill import Skill
from ..formats.fields import Diagnostics
from ..grading.items import SKILL, Item
from ..grading.metrics import CANARY_ADVICE, CANARY_CONTRADICTIONS, CONTRADICTION
from ..grading.prompts import Judges, judge_systems
from ..hosts.binding import BoundBackend
from ..hosts.choose import NO_BACKEND, Choice, choose, choose_each, choose_judge
from ..hosts.options import AUTO
from ..report.summary import one_line
from ..runs import runner
from ..runs.options import RunOptions
from ..runs.recording import Recording, earlier_backend, open_recording
from ..runs.runner import PlannedRun
from ..suites.answer_keys import hidden_from_agents
from ..suites.canary.lines import Canary, load_canary
from ..suites.golden import supplied, targets
from ..suites.golden.against import open_side
from ..suites.golden.compare import Side, paired_items, require_common_items
from ..suites.golden.figures import thresholds_in_force, unmeasured
from ..suites.golden.load import GoldenSet, find_target, load_golden, target_not_found
from ..suites.golden.models import with_models
from ..suites.golden.plan import Against, EvalPlan
from ..suites.golden.reuse import Reuse, former_skills_in
from ..suites.golden.selection import Selection, refuse_conversations, refuse_workspaces, select
from ..suites.golden.shards import shard_of
from ..suites.golden.spec import EARLIER, WITHOUT_SKILL, Shard, Spec, eval_spec, read_spec
from ..suites.golden.staleness import is_same_skill
from ..suites.golden.targets import Layout, Target
from ..suites.skill_texts import texts_of
from .gate_options import GateOptions

_ITERATIONS = 3
_SMOKE_ITEMS, _SMOKE_ITERATIONS = 3, 2


@dataclass(frozen=True)
class EvalOptions(RunOptions, GateOptions):
    """Each field is the option of `eval` with the same name. `smoke` is that command."""

    golden_set: Path = Path()
    smoke: bool = False
    iterations: int | None = None
    canary: Path | Literal["off"] | None = None
    item: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    allow_unreviewed: bool = False
    against: Path | None = None
    lift: bool = False
    models: tuple[str, ...] = ()
    outputs: Path | None = None
    reuse: Path | None = None
    regrade: Path | None = None
    shard: Shard | None = None
    target_skill: str | None = None
    target_skill_file: Path | None = None

    @property
    def own_canary(self) -> Path | None:
        return self.canary if isinstance(self.canary, Path) else None

    @property
    def runs_skill(self) -> bool:
        return not (self.outputs or self.regrade)

    @property
    def filters(self) -> tuple[str, ...]:
        """The words that choose the same items again."""
        chosen = [*(f"--item={item}" for item in self.item), *(f"--tag={tag}" for tag in self.tag)]
        return (*chosen, "--allow-unreviewed") if self.allow_unreviewed else tuple(chosen)


@dataclass(frozen=True)
class _Inputs:
    """All that is read before a backend is chosen. `regraded` is the run of `--regrade`."""

    golden: GoldenSet
    warnings: tuple[str, ...]
    skill: Skill | None
    canary: Canary | None
    selection: Selection
    outputs: dict[str, list[str]] | None
    regraded: Recording | None
    earlier: Side | None
    reuse: Reuse | None


@dataclass(frozen=True)
class SetUp:
    """All that is settled before a plan is made."""

    inputs: _Inputs
    spec: Spec
    judges: Judges
    layout: Layout
    bound: tuple[BoundBackend, ...]


def evaluate(options: EvalOptions, caller: Caller) -> Outcome:
    return runner.run(plan_eval(options, caller))


def set_up(options: EvalOptions, caller: Caller) -> SetUp:
    _refuse_conflicts(options)
    inputs = _read(options, caller)
    golden, earlier = inputs.golden, earlier_backend(options.run_dir)
    others: list[BoundBackend] = []
    no_judge = None
    if options.models:
        choice, others = choose_each(options, caller, options.models, golden.judge_model, earlier)
    elif options.runs_skill:
        choice = choose(options, caller, golden.model, golden.judge_model, earlier)
    else:
        try:
            choice = choose_judge(options, caller, golden.judge_model or golden.model, earlier)
        except AissertError as error:
            choice, no_judge = NO_BACKEND, error
    judges = Judges(choice.judge.model, judge_systems(), _skill_texts(inputs))
    spec = with_models(_spec(options, inputs, choice, judges), options.models)
    if no_judge and (spec.judges_used or options.backend != AUTO):  # checks alone need no model
        raise no_judge
    answers = (*golden.sources, options.against, options.reuse, options.run_dir, *caller.hidden)
    layout = Layout(hidden_from_agents(caller.folder, [inputs.skill], *answers), golden.suite)
    bound = () if no_judge else (choice.target, *others, choice.judge)
    return SetUp(inputs, spec, judges, layout, bound)


def plan_eval(options: EvalOptions, caller: Caller) -> PlannedRun:
    given = set_up(options, caller)
    inputs, spec, layout = given.inputs, given.spec, given.layout
    if not (thresholds_in_force(spec) or inputs.earlier or options.lift):
        raise AissertError(
            f"{shown(inputs.golden.folder)}: no gate applies to the chosen items, so the run could "
            "never fail. Choose other items, or add a gate with --gate."
        )
    # Only now, so that every shard asks the same canary.
    spec = shard_of(spec, options.shard) if options.shard else spec
    made_with = inputs.regraded.existing("skill") if inputs.regraded else None
    paths = {
        "golden": inputs.golden.folder,
        "skill": options.target_skill_file or made_with,
        "canary": options.own_canary,
        "against": options.against,
        "outputs": options.outputs,
        "regrade": options.regrade,
    }
    trials = _targets(spec, inputs, layout)
    against = _against(inputs.earlier, spec, layout) if inputs.earlier else None
    runs = (options.run_dir, options.reuse, options.against)
    plan = EvalPlan(spec, given.judges, paths, caller.say, trials, against, inputs.reuse, runs)
    return PlannedRun(plan, given.bound, options, caller)


def _refuse_conflicts(options: EvalOptions) -> None:
    if options.lift and (options.against or options.outputs):
        raise AissertError("--lift makes its own comparison. Leave out --against and --outputs.")
    alone = (options.model, options.model_id, options.lift, options.against)
    if options.models and (any(alone) or not options.runs_skill):
        raise AissertError(
            "--models makes its own comparison. Leave out --model, --model-id, --lift, --against, "
            "--outputs and --regrade."
        )
    if options.regrade and (options.outputs or options.reuse):
        raise AissertError("--regrade judges that run afresh. Leave out --outputs and --reuse.")
    others = {
        "--against": options.against,
        "--outputs": options.outputs,
        "--regrade": options.regrade,
    }
    for flag, other in others.items():
        if other and options.run_dir and other.resolve().is_relative_to(options.run_dir.resolve()):
            raise AissertError(f"{flag}: this run would overwrite it. Give another --run-dir.")


def _read(options: EvalOptions, caller: Caller) -> _Inputs:
    """Every problem of the set, the skill and the canary is reported at once."""
    diagnostics, skill, canary = Diagnostics(), None, None
    golden = load_golden(options.golden_set, diagnostics, options.thresholds)
    if options.runs_skill or (options.outputs and SKILL in golden.grounding.sources):
        with collecting(diagnostics.errors):
            named = (options.target_skill, options.target_skill_file)
            skill = find_target(golden, *named, caller.folder)
            if skill is None and golden.target_skill:
                raise AissertError(target_not_found(golden))
    if options.canary != "off":
        with collecting(diagnostics.errors):
            canary = load_canary(options.own_canary or bundled("canary"), diagnostics)
    if skill and golden.cases and not golden.target_path:
        golden = replace(golden, target_skill=skill.name)
    if skill:
        plugin = f" (plugin {skill.plugin})" if skill.plugin else ""
        caller.say(f"Target: {shown(skill.entry)}{plugin}")
    for warning in diagnostics.warnings:
        caller.say(f"warning: {one_line(warning)}")
    diagnostics.raise_errors()
    selection = select(golden, options.item, options.tag, options.allow_unreviewed or options.smoke)
    if options.smoke:
        selection = replace(selection, items=selection.items[:_SMOKE_ITEMS])
    regraded = open_recording(options.regrade) if options.regrade else None
    return _Inputs(
        golden,
        tuple(diagnostics.warnings),
        skill or _as_regraded(golden, regraded, options, caller),
        canary,
        selection,
        outputs=_read_outputs(options, selection.items),
        regraded=regraded,
        earlier=open_side(options.against) if options.against else None,
        reuse=Reuse(options.reuse, skill) if options.reuse else None,
    )


def _as_regraded(
    golden: GoldenSet, run: Recording | None, options: EvalOptions, caller: Caller
) -> Skill | None:
    """The skill that made the run, if claims rest on it and the run did not keep its text."""
    if not (run and SKILL in golden.grounding.sources) or (made := read_spec(run)).skill_texts:
        return None
    file = options.target_skill_file or run.existing("skill")
    skill = find_target(golden, options.target_skill, file, caller.folder)
    if skill is None or not is_same_skill(made, skill):
        raise AissertError(
            f"{shown(run.folder)}: did not keep its skill's text, on which claims are now "
            "grounded. Give that version of the skill with --target-skill-file, or run it again."
        )
    return skill


def _skill_texts(inputs: _Inputs) -> Mapping[str, str]:
    if SKILL not in inputs.golden.grounding.sources:
        return {}
    if inputs.regraded and not inputs.skill:
        return read_spec(inputs.regraded).skill_texts
    return texts_of(inputs.skill, as_source=True) if inputs.skill else {}


def _read_outputs(options: EvalOptions, items: tuple[Item, ...]) -> dict[str, list[str]] | None:
    if not options.outputs:
        return None
    outputs = supplied.read_outputs(options.outputs, items, options.iterations)
    most = options.iterations or (_SMOKE_ITERATIONS if options.smoke else None)
    return {item: texts[:most] for item, texts in outputs.items()}


def _spec(options: EvalOptions, inputs: _Inputs, choice: Choice, judges: Judges) -> Spec:
    spec = replace(
        eval_spec(inputs.golden, inputs.skill, inputs.canary, choice.target.model, judges),
        items=inputs.selection.items,
        skipped=inputs.selection.skipped,
        filters=options.filters,
        warnings=inputs.warnings,
        iterations=options.iterations or (_SMOKE_ITERATIONS if options.smoke else _ITERATIONS),
        variants=("", WITHOUT_SKILL) if options.lift else ("",),
        smoke=options.smoke,
        model_id=options.model_id or "",
        prices=options.prices,
        former_skills=former_skills_in(options.run_dir, inputs.skill),
    )
    if outputs := inputs.outputs:
        iterations = len(outputs[spec.items[0].id])
        spec = replace(spec, target=ModelRef(SUPPLIED, digest(outputs)), iterations=iterations)
    if inputs.regraded:
        spec = _as_made(spec, read_spec(inputs.regraded), options)
    elif choice is not NO_BACKEND or options.outputs:
        refuse_workspaces(inputs.golden, spec.items, spec.target.backend)
        refuse_conversations(inputs.golden, spec.items, spec.target.backend, spec.judge.backend)
    idle = [name for name in unmeasured(spec) if name in options.thresholds]
    if idle and spec.is_part:  # which would leave the gate out, though it was asked for by name
        raise AissertError(f"{idle[0]}: none of the chosen items measures it. Drop that gate.")
    if inputs.earlier:
        require_common_items(inputs.earlier, Side("this run", spec, {}, ()))
    spec = options.gated(spec)
    return replace(spec, canary=_canary_for(spec))


def _canary_for(spec: Spec) -> Canary | None:
    """Only the lines for what this run asks of its judges."""
    gates_contradictions = CONTRADICTION in spec.thresholds
    used = {
        CANARY_CONTRADICTIONS: gates_contradictions,
        CANARY_ADVICE: gates_contradictions or SKILL in spec.grounding.sources,
    }
    if not (spec.canary and spec.judges_used):
        return None
    return spec.canary.part_for(spec.judges_used, [topic for topic in used if used[topic]])


def _as_made(spec: Spec, made: Spec, options: EvalOptions) -> Spec:
    """A regraded run speaks for the skill and the model that made its evidence."""
    usual = min(made.iterations, _SMOKE_ITERATIONS) if options.smoke else made.iterations
    return replace(
        spec,
        target=made.target,
        hashes={**spec.hashes, "skill": made.hashes.get("skill")},
        skill_files=made.skill_files,
        former_skills=made.former_skills,
        iterations=options.iterations or usual,
        model_id=spec.model_id or made.model_id,
    )


def _targets(spec: Spec, inputs: _Inputs, layout: Layout) -> list[Target]:
    if inputs.regraded:
        return targets.to_regrade(spec, inputs.regraded, layout)
    variants = [
        Variant(name, spec.model_of(name), None if name == WITHOUT_SKILL else inputs.skill)
        for name in spec.variants
    ]
    planned = list(targets.to_run(spec, variants, layout))
    if outputs := inputs.outputs:
        return [supplied.answered(target, outputs) for target in planned]
    return planned


def _against(earlier: Side, spec: Spec, layout: Layout) -> Against:
    paired = paired_items(earlier, Side("this run", spec, {}, ()))
    trials = [output.trial for item in paired for output in earlier.groups[item]]
    return Against(earlier, list(targets.as_variant(trials, spec, EARLIER, layout)))
