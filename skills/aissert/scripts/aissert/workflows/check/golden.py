"""`check` on a run of `eval` or of a canary."""

from __future__ import annotations

from dataclasses import replace

from ...core.caller import Caller
from ...core.command_line import command_line
from ...core.errors import AissertError, Stale
from ...core.files import shown
from ...core.outcome import Outcome
from ...core.report import Notice
from ...core.request import SUPPLIED
from ...core.skill import Skill
from ...formats.fields import Diagnostics
from ...runs.recording import Recording
from ...suites.golden.against import score_against
from ...suites.golden.load import GoldenSet, find_target, load_golden
from ...suites.golden.spec import CANARY, EVAL, Spec, read_spec
from ...suites.golden.staleness import newer_checks, what_changed
from ...suites.skill_files import load_skill
from .again import eval_words, stale_words
from .options import CheckedRun, CheckOptions, not_found


def check_eval(run: Recording, options: CheckOptions, caller: Caller) -> CheckedRun:
    spec = read_spec(run, (EVAL, CANARY))
    warnings = newer_checks(spec, run.paths.get("canary"))
    run = options.applied_to(run)
    golden = skill = None
    if spec.kind == EVAL:
        diagnostics = Diagnostics()
        golden, skill = _sources(run, spec, options, caller, diagnostics, warnings)
        if golden:
            spec = replace(spec, thresholds=golden.thresholds, warnings=tuple(diagnostics.warnings))
            spec = replace(spec, default_gates=golden.default_gates)
    elif options.thresholds or options.gate_on or options.against:
        raise AissertError(
            f"{shown(run.folder)}: is a canary run, which has its own gates. Drop these."
        )
    spec = replace(options.gated(spec), prices=options.prices or spec.prices)
    if stale := what_changed(spec, golden, skill, run.exchanges):
        raise Stale(stale, f"Record again with: {command_line(*stale_words(run, spec, golden))}")
    scored = score_against(spec, run)
    report = replace(scored.report, warnings=(*scored.report.warnings, *warnings))
    words = eval_words(run, spec, golden) if report.errors else ()
    afterwards = [f"Continue with: {command_line(*words)}"] if words else []
    return Outcome(report, afterwards), scored.outputs


def _sources(
    run: Recording,
    spec: Spec,
    options: CheckOptions,
    caller: Caller,
    diagnostics: Diagnostics,
    warnings: list[Notice],
) -> tuple[GoldenSet | None, Skill | None]:
    """The set and the skill as they are now, where they can be found."""
    golden, skill = None, None
    if place := options.golden_set or run.existing("golden"):
        golden = load_golden(place, diagnostics, fallbacks=spec.thresholds)
        diagnostics.raise_errors()
    else:
        warnings.append(not_found("golden set", "Give --golden-set."))
    if spec.target.backend == SUPPLIED and not spec.skill_texts:
        return golden, None
    file = options.target_skill_file or run.existing("skill")
    if golden and (file or "skill" not in run.paths):
        skill = find_target(golden, options.target_skill, file, caller.folder)
    elif file:
        skill = load_skill(file, spec.target_skill)
    if skill is None:
        warnings.append(not_found("skill", "Give --target-skill-file."))
    return golden, skill
