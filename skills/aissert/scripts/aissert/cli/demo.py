"""`demo`."""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from ..backends.replay import ReplayBackend
from ..core.bundle import bundled
from ..core.errors import AissertError
from ..core.job import Reply
from ..engine.ledger import ACCEPTED, Ledger
from ..formats.fields import Remarks
from ..suites.facts.canary_lines import load_canary
from ..suites.facts.golden import load_golden
from ..suites.facts.runs import compare_runs, open_run
from ..suites.facts.score import REPLAY
from ..suites.facts.spec import eval_spec, load_spec
from ..suites.skill_files import load_skill
from . import options
from .choose import Choice
from .compare import reported
from .console import Result
from .recorder import Sources, record
from .seats import Seat


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("--regression", action="store_true", help="compare with a worse version of the skill")
    add("--run-dir", type=options.path, metavar="DIR", help="keep the reports here")
    options.add_thresholds(parser)


def run(args: argparse.Namespace) -> Result:
    example = bundled("golden/example")
    if args.regression:
        if options.thresholds_of(args) or args.gate_on:
            raise AissertError("--regression is a comparison, and has no thresholds. Drop them.")
        runs = (open_run(example / "recordings" / name) for name in ("baseline", "regressed"))
        report = compare_runs(*runs)
        return reported(replace(report, notes=(REPLAY, *report.notes)), args)
    if args.run_dir:
        return _replay(args, example, args.run_dir)
    with tempfile.TemporaryDirectory(prefix="aissert-") as scratch:
        report = _replay(args, example, Path(scratch)).report
    return Result(
        report, ["Add --run-dir DIR to keep the reports, or --regression to see a failure."]
    )


def _replay(args: argparse.Namespace, example: Path, folder: Path) -> Result:
    remarks, source = Remarks(), example / "recordings" / "baseline"
    golden, canary = load_golden(example, remarks), load_canary(bundled("canary"), remarks)
    remarks.raise_errors()
    recorded, skill = load_spec(source), load_skill(example / "skill", golden.target_skill)
    spec = eval_spec(golden, skill, canary, recorded.target, recorded.judge)
    spec = replace(spec, iterations=recorded.iterations, model_id=recorded.model_id, replay=True)
    replies = {
        call.key: Reply(call.text or "", call.model, call.usage, is_timed=False)
        for call in Ledger(source).calls
        if call.status == ACCEPTED
    }
    seat = Seat(recorded.judge, lambda _: ReplayBackend(replies))
    running = options.running_defaults(args, run_dir=folder, backend=recorded.judge.backend)
    spec = options.with_gates(spec, args)
    return record(running, spec, Choice(seat, seat), Sources({"golden": example}, skill))
