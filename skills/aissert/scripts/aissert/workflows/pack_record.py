"""Asks a model a question pack, and records its answers."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import about_input
from ..core.workspace import AgentConfig, Workspace
from ..formats.fields import Diagnostics
from ..hosts.choose import choose_decider
from ..hosts.table import capabilities_of, names_with
from ..runs import runner
from ..runs.options import RunOptions
from ..runs.recording import earlier_backend
from ..suites.answer_keys import hidden_from_agents
from ..suites.packs import asking
from ..suites.packs.figures import Rates
from ..suites.packs.load import load
from ..suites.packs.output import Output, round_path
from ..suites.packs.pack import LATEST_MODEL
from ..suites.packs.plan import PackPlan
from ..suites.packs.spec import PackSpec, pack_hash
from ..suites.packs.target import load_target
from .pack_output import RECORDING, outcome_of, own_files, refuse_overwrite


@dataclass(frozen=True)
class PackRecordOptions(RunOptions):
    """Each field is the option of the same name."""

    pack: Path = Path()
    out: Path = RECORDING
    target_skill_file: Path | None = None
    resume: bool = False
    limit: int | None = None
    repeat: int = 1
    shuffle_options: int | None = None


def record_pack(given: PackRecordOptions, caller: Caller) -> Outcome:
    options, diagnostics = _settled(given), Diagnostics()
    pack, limits = load(options.pack, diagnostics)
    paths = [round_path(options.out, number) for number in range(1, options.repeat + 1)]
    for path in paths:
        _require_writable(path, [options.pack, *own_files(pack)])
    skill = load_target(options.target_skill_file, paths) if options.target_skill_file else None
    if skill:
        caller.say(f"Target: {shown(skill.entry)}")
    outputs = [Output(path, pack, options.resume) for path in paths]
    earlier = earlier_backend(options.run_dir)
    decider = choose_decider(options, caller, pack.tested or LATEST_MODEL, earlier).target
    cases, first = pack.cases[: options.limit or None], outputs[0]
    spec = PackSpec(
        pack=replace(pack, cases=cases),
        hash=pack_hash(pack),
        limits=tuple(limits),
        held=tuple(first.lines[case.id].text for case in cases if first.has(case.id)),
        native=capabilities_of(options.backend).native_decisions,
        label=options.model_id or decider.model.model,
        prices=options.prices,
    )
    seed = options.shuffle_options
    asked = pack.questions if seed is None else asking.shuffled(pack.questions, seed)
    hidden = hidden_from_agents(caller.folder, [skill], options.run_dir, pack.folder)
    workspace = Workspace(skill, AgentConfig(), hidden) if skill else None
    plan = PackPlan(spec, asked, outputs, decider.model, workspace)
    outcome = runner.run(runner.PlannedRun(plan, [decider], options, caller))
    warnings = (*about_input(diagnostics.warnings), *outcome.report.warnings)
    shaped = outcome_of(replace(outcome.report, warnings=warnings))
    return replace(shaped, afterwards=outcome.afterwards, interrupted=outcome.interrupted)


def _settled(options: PackRecordOptions) -> PackRecordOptions:
    """With the prices of a host that answers packs itself."""
    can = capabilities_of(options.backend)
    if can.has_url and not (options.model or options.dry_run):
        raise AissertError(f"The {options.backend} backend needs a model. Give --model.")
    if not can.native_decisions:
        return options
    if options.target_skill_file:
        *others, last = names_with("judges")
        raise AissertError(
            f"--target-skill-file: the {options.backend} backend cannot load a skill. "
            f"Give --backend {', '.join(others)} or {last}."
        )
    return replace(
        options,
        input_price=Rates.input if options.input_price is None else options.input_price,
        output_price=Rates.output if options.output_price is None else options.output_price,
    )


def _require_writable(path: Path, inputs: list[Path]) -> None:
    """Before any call is paid for."""
    refuse_overwrite("--out", path, inputs)
    if path.exists() and not path.is_file():
        raise AissertError(f"--out: {shown(path)} is not a plain file. Give a file's name.")
    nearest = next(folder for folder in path.resolve().parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise AissertError(f"--out: cannot write in {shown(nearest)}. Give another place.")
