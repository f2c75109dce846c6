"""The command that would make a recorded run again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.files import shown
from ...core.request import SUPPLIED, ModelRef
from ...formats.fields import Diagnostics
from ...grading.metrics import GOLDEN
from ...hosts.table import capabilities_of, is_usual_address
from ...runs.recording import Recording, open_recording
from ...suites.golden.load import GoldenSet, load_golden
from ...suites.golden.spec import CANARY, EVAL, GATE_ON, WITHOUT_SKILL, Spec, read_spec
from ...suites.golden.staleness import moved_pins
from ...suites.triggers import spec as trigger_spec
from .options import CheckOptions

# Capitals stand for what is no longer known.
PATH, _COMMAND, _URL = "PATH", "CMD", "URL"
PLACEHOLDERS = (_COMMAND, _URL)


def words_to_record(options: CheckOptions) -> tuple[str, ...]:
    """For a stale run. Empty for scenarios and packs, whose runs do not keep all their options."""
    run = options.applied_to(open_recording(options.run))
    if run.kind == trigger_spec.KIND:
        return _trigger_words(run)
    if run.kind not in (EVAL, CANARY):
        return ()
    spec, place = read_spec(run, (EVAL, CANARY)), run.existing("golden")
    golden = load_golden(place, Diagnostics(), spec.thresholds) if place else None
    if golden and run.kind == EVAL:
        spec = options.gated(replace(spec, thresholds=golden.thresholds))
    return stale_words(run, spec, golden)


def stale_words(run: Recording, spec: Spec, golden: GoldenSet | None) -> tuple[str, ...]:
    # Evidence that is stale cannot be regraded: the skill must run again.
    run = replace(run, paths={name: path for name, path in run.paths.items() if name != "regrade"})
    return eval_words(run, _on_todays_models(spec, golden) if golden else spec, golden)


def _trigger_words(run: Recording) -> tuple[str, ...]:
    spec = trigger_spec.read_spec(run)
    models = [
        e.request.model.model for e in run.exchanges if e.call and "model" not in spec.sources
    ]
    words = ["trigger", _place(run, "skill"), "--queries", _place(run, "queries")]
    words += ["--iterations", str(spec.iterations), "--backend", spec.host]
    words += ["--model", models[0]] if any(models[:1]) else []
    rivals = (_place(run, name) for name in run.paths if name.startswith("rival "))
    return (*words, *(word for rival in rivals for word in ("--rival", rival)))


def _place(run: Recording, name: str) -> str:
    path = run.existing(name)
    return shown(path) if path else PATH if name in run.paths else ""


def _on_todays_models(spec: Spec, golden: GoldenSet) -> Spec:
    moved = moved_pins(spec, golden)
    target = replace(spec.target, model=moved.get("model", spec.target.model))
    judge = replace(spec.judge, model=moved.get("judge_model", spec.judge.model))
    return replace(spec, target=target, judge=judge)


def eval_words(run: Recording, spec: Spec, golden: GoldenSet | None) -> tuple[str, ...]:
    runs_skill = spec.target.backend != SUPPLIED and "regrade" not in run.paths
    flags = {"--run-dir": shown(run.folder)}
    flags |= _model_flags(spec.target if runs_skill else spec.judge, spec.judge)
    flags |= {
        "--model-id": spec.model_id,
        "--canary": "off" if spec.is_unchecked else _place(run, "canary"),
    }
    if spec.prices:
        flags |= {f"--{side}-price": str(usd) for side, usd in vars(spec.prices).items()}
    if spec.kind == CANARY:
        words = ["canary", "mutate", _place(run, "golden")] if spec.mutation else ["canary", "run"]
    else:
        words = ["smoke" if spec.smoke else "eval", _place(run, "golden"), *spec.filters]
        words += ["--lift"] if WITHOUT_SKILL in spec.variants else []
        words += _gate_flags(spec, golden.folder if golden else None)
        flags |= {f"--{name}": _place(run, name) for name in ("against", "outputs", "regrade")}
        flags |= {"--iterations": str(spec.iterations), "--shard": str(spec.shard or "")}
        flags["--target-skill-file"] = _place(run, "skill")
        flags["--gate-on"] = "" if spec.gate_on == GATE_ON[0] else spec.gate_on
        if spec.models:
            flags |= {"--model": "", "--models": ",".join(spec.models[v] for v in spec.variants)}
    return (*words, *(word for flag in flags.items() if flag[1] for word in flag))


def _model_flags(target: ModelRef, judge: ModelRef) -> dict[str, str]:
    has_command = any(capabilities_of(side.backend).needs_command for side in (target, judge))
    judge_has_url = not is_usual_address(judge) and judge.address != target.address
    return {
        "--backend": target.backend,
        "--judge-backend": "" if judge.backend == target.backend else judge.backend,
        "--command": _COMMAND if has_command else "",
        "--base-url": "" if is_usual_address(target) else _URL,
        "--judge-base-url": _URL if judge_has_url else "",
        "--model": target.model,
        "--judge-model": "" if judge.model == target.model else judge.model,
    }


def _gate_flags(spec: Spec, golden: Path | None) -> list[str]:
    # Read again, without the thresholds that the recording supplied.
    in_manifest = (load_golden(golden, Diagnostics()) if golden else spec).thresholds
    own = {n: x for n, x in spec.thresholds.items() if n in GOLDEN and x != in_manifest.get(n)}
    return [word for n, x in own.items() for word in ("--gate", f"{GOLDEN[n].gate_key}={float(x)}")]
