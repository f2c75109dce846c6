"""`check` on a run of `eval` or of a canary."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.caller import Caller
from ...core.command_line import command_line
from ...core.errors import AissertError
from ...core.files import shown
from ...core.outcome import Outcome
from ...core.report import Notice
from ...core.request import SUPPLIED, ModelRef
from ...core.skill import Skill
from ...formats.fields import Diagnostics
from ...grading.metrics import GOLDEN
from ...hosts.table import capabilities_of, is_usual_address
from ...runs.recording import Recording
from ...suites.golden.against import score_against
from ...suites.golden.load import GoldenSet, find_target, load_golden
from ...suites.golden.spec import CANARY, EVAL, GATE_ON, WITHOUT_SKILL, Spec, read_spec
from ...suites.golden.staleness import moved_pins, newer_checks, what_changed
from ...suites.skill_files import load_skill
from .options import CheckedRun, CheckOptions, not_found


def check_eval(run: Recording, options: CheckOptions, caller: Caller) -> CheckedRun:
    spec = read_spec(run, (EVAL, CANARY))
    warnings = newer_checks(spec, run.paths.get("canary"))
    given = {"golden": options.golden_set, "skill": options.target_skill_file}
    given["against"] = options.against
    run = replace(run, paths={**run.paths, **{name: path for name, path in given.items() if path}})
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
        # Evidence that is stale cannot be regraded: the skill must run again.
        run = replace(run, paths={k: path for k, path in run.paths.items() if k != "regrade"})
        spec = _on_todays_models(spec, golden) if golden else spec
        raise AissertError(*stale, f"Record again with: {_command(run, spec, golden)}")
    scored = score_against(spec, run)
    report = replace(scored.report, warnings=(*scored.report.warnings, *warnings))
    afterwards = [f"Continue with: {_command(run, spec, golden)}"] if report.errors else []
    return Outcome(report, afterwards), scored.outputs


def _on_todays_models(spec: Spec, golden: GoldenSet) -> Spec:
    moved = moved_pins(spec, golden)
    target = replace(spec.target, model=moved.get("model", spec.target.model))
    judge = replace(spec.judge, model=moved.get("judge_model", spec.judge.model))
    return replace(spec, target=target, judge=judge)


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


def _command(run: Recording, spec: Spec, golden: GoldenSet | None) -> str:
    """The one that records this run. Capitals stand for what is no longer known."""

    def place(name: str) -> str:
        path = run.existing(name)
        return shown(path) if path else "PATH" if name in run.paths else ""

    runs_skill = spec.target.backend != SUPPLIED and "regrade" not in run.paths
    flags = {"--run-dir": shown(run.folder)}
    flags |= _model_flags(spec.target if runs_skill else spec.judge, spec.judge)
    flags |= {
        "--model-id": spec.model_id,
        "--canary": "off" if spec.is_unchecked else place("canary"),
    }
    if spec.prices:
        flags |= {f"--{side}-price": str(usd) for side, usd in vars(spec.prices).items()}
    if spec.kind == CANARY:
        words = ["canary", "mutate", place("golden")] if spec.mutation else ["canary", "run"]
    else:
        words = ["smoke" if spec.smoke else "eval", place("golden"), *spec.filters]
        words += ["--lift"] if WITHOUT_SKILL in spec.variants else []
        words += _gate_flags(spec, golden.folder if golden else None)
        flags |= {f"--{name}": place(name) for name in ("against", "outputs", "regrade")}
        flags |= {"--iterations": str(spec.iterations), "--shard": str(spec.shard or "")}
        flags["--target-skill-file"] = place("skill")
        flags["--gate-on"] = "" if spec.gate_on == GATE_ON[0] else spec.gate_on
    return command_line(*words, *(word for flag in flags.items() if flag[1] for word in flag))


def _model_flags(target: ModelRef, judge: ModelRef) -> dict[str, str]:
    has_command = any(capabilities_of(side.backend).needs_command for side in (target, judge))
    judge_has_url = not is_usual_address(judge) and judge.address != target.address
    return {
        "--backend": target.backend,
        "--judge-backend": "" if judge.backend == target.backend else judge.backend,
        "--command": "CMD" if has_command else "",
        "--base-url": "" if is_usual_address(target) else "URL",
        "--judge-base-url": "URL" if judge_has_url else "",
        "--model": target.model,
        "--judge-model": "" if judge.model == target.model else judge.model,
    }


def _gate_flags(spec: Spec, golden: Path | None) -> list[str]:
    # Read again, without the thresholds that the recording supplied.
    in_manifest = (load_golden(golden, Diagnostics()) if golden else spec).thresholds
    own = {n: x for n, x in spec.thresholds.items() if n in GOLDEN and x != in_manifest.get(n)}
    return [word for n, x in own.items() for word in ("--gate", f"{GOLDEN[n].gate_key}={float(x)}")]
