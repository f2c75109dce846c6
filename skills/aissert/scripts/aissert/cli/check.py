"""`check`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..core.bundle import is_bundled
from ..core.command_line import command_line
from ..core.digest import digest
from ..core.errors import AissertError
from ..core.files import relative, shown
from ..core.outcome import Outcome
from ..core.report import Notice
from ..core.skill import Skill
from ..formats.fields import Diagnostics
from ..grading.metrics import GOLDEN
from ..hosts.api.dialects import DIALECTS
from ..report.files import write_outputs, write_reports
from ..runs.folder import locked
from ..runs.ledger import Ledger
from ..suites.golden.load import GoldenSet, find_target, load_golden
from ..suites.golden.recording import Recording
from ..suites.golden.runs import score_against
from ..suites.golden.spec import CANARY, GATE_ON, SUPPLIED, Spec, load_spec
from ..suites.golden.staleness import newer_checks, what_changed
from ..suites.skill_files import load_skill
from . import options
from .seats import usual_url

NOT_FOUND = "not_found"
_MAY_DIFFER = "was not found, so it may have changed"


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "RUN", "--run-dir", "the run folder")
    parser.add_argument("--golden-set", type=options.path, metavar="DIR", help="if it has moved")
    parser.add_argument("--against", type=options.path, metavar="RUN", help="also compare with it")
    options.add_target(parser)
    options.add_thresholds(parser)
    options.add_prices(parser)


def run(args: argparse.Namespace) -> Outcome:
    folder = options.folder_of(args)
    spec = load_spec(folder)
    warnings = newer_checks(spec, folder)
    golden = skill = None
    if spec.kind == CANARY and (options.thresholds_of(args) or args.gate_on or args.against):
        raise AissertError(
            f"{shown(folder)}: is a canary run, which has its own gates. Drop these."
        )
    if spec.kind != CANARY:
        golden, skill = _sources(args, spec, folder, warnings)
        spec = replace(spec, thresholds=golden.thresholds) if golden else spec
    spec = replace(options.with_gates(spec, args), prices=options.prices_of(args) or spec.prices)
    if args.against:
        spec = replace(spec, paths={**spec.paths, "against": relative(args.against, folder)})
    again = partial(_record_again, args, spec, folder, golden)
    if stale := what_changed(spec, golden, skill):
        raise AissertError(*stale, f"Record again with: {again()}")
    scored = score_against(Recording(spec, Ledger(folder)), folder)
    report = replace(scored.report, warnings=(*scored.report.warnings, *warnings))
    afterwards = [f"Continue with: {again()}"] if report.errors else []
    if not is_bundled(folder):
        try:
            with locked(folder):
                write_outputs(scored.files, folder)
                write_reports(report, folder)
        except (OSError, AissertError) as fault:
            afterwards.append(f"warning: the reports were not written: {fault}")
    return Outcome(report, afterwards)


def _sources(
    args: argparse.Namespace, spec: Spec, folder: Path, warnings: list[Notice]
) -> tuple[GoldenSet | None, Skill | None]:
    """The set and the skill as they are now, where they can be found."""
    golden, skill = None, None
    place = args.golden_set or _recorded(spec, folder, "golden")
    if place:
        diagnostics = Diagnostics()
        golden = load_golden(place, diagnostics, fallbacks=spec.thresholds)
        diagnostics.raise_errors()
    else:
        warnings.append(Notice(NOT_FOUND, f"The golden set {_MAY_DIFFER}. Give --golden-set."))
    if spec.target.backend == SUPPLIED:
        return golden, None
    file = args.target_skill_file or _recorded(spec, folder, "skill")
    if golden and (file or "skill" not in spec.paths):
        skill = find_target(golden, args.target_skill, file)
    elif file:
        skill = load_skill(file, spec.target_skill)
    if skill is None:
        warnings.append(Notice(NOT_FOUND, f"The skill {_MAY_DIFFER}. Give --target-skill-file."))
    return golden, skill


def _recorded(spec: Spec, folder: Path, name: str) -> Path | None:
    path = (folder / spec.paths[name]).resolve() if name in spec.paths else None
    return path if path and path.exists() else None


def _record_again(
    args: argparse.Namespace, spec: Spec, folder: Path, golden: GoldenSet | None
) -> str:
    """Capitals stand for what the run was given and is no longer known."""

    def place(name: str, given: Path | None = None) -> str:
        path = given or _recorded(spec, folder, name)
        return shown(path) if path else "PATH" * (name in spec.paths)

    if spec.target.backend == SUPPLIED:
        spec = replace(spec, target=spec.judge)
    flags = {"--run-dir": shown(folder), "--backend": spec.target.backend}
    flags["--judge-backend"] = spec.judge.backend * (spec.judge.backend != spec.target.backend)
    flags["--command"] = "CMD" * ("command" in (spec.target.backend, spec.judge.backend))
    for flag, who in (("--base-url", spec.target), ("--judge-base-url", spec.judge)):
        own_url = who.backend in DIALECTS and who.address != digest(usual_url(who.backend))
        flags[flag] = "URL" * (
            own_url and (who is spec.target or who.address != spec.target.address)
        )
    flags["--model"] = spec.target.model
    flags["--judge-model"] = spec.judge.model if spec.judge.model != spec.target.model else ""
    flags["--model-id"] = spec.model_id
    flags["--canary"] = place("canary") if spec.canary else "off"
    if spec.prices:
        flags |= {f"--{side}-price": str(usd) for side, usd in vars(spec.prices).items()}
    if spec.kind == CANARY:
        words = ["canary", "mutate", place("golden")] if spec.mutation else ["canary", "run"]
    else:
        words = ["smoke" if spec.smoke else "eval", place("golden", args.golden_set)]
        words += [*spec.filters, *["--lift"] * spec.lift]
        flags |= {"--against": place("against"), "--outputs": place("outputs")}
        flags |= {"--iterations": str(spec.iterations), "--shard": str(spec.shard or "")}
        flags["--target-skill-file"] = place("skill", args.target_skill_file)
        flags["--gate-on"] = spec.gate_on * (spec.gate_on != GATE_ON[0])
        # Read again, without the thresholds that the recording supplied.
        in_manifest = (load_golden(golden.folder, Diagnostics()) if golden else spec).thresholds
        for name, value in spec.thresholds.items():
            if name in GOLDEN and value != in_manifest.get(name):
                words += ["--gate", f"{GOLDEN[name].gate_key}={float(value)}"]
    return command_line(*words, *(word for flag in flags.items() if flag[1] for word in flag))
