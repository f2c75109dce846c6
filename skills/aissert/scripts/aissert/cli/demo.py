"""`demo`."""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from ..core.bundle import bundled
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..core.request import Reply
from ..formats.fields import Diagnostics
from ..hosts.replay import ReplayBackend
from ..runs.ledger import ACCEPTED, Ledger
from ..suites.canary.lines import load_canary
from ..suites.golden.load import load_golden
from ..suites.golden.runs import compare_runs, open_run
from ..suites.golden.score import REPLAY
from ..suites.golden.spec import eval_spec, load_spec
from ..suites.skill_files import load_skill
from . import options
from .choose import Choice
from .compare import reported
from .recorder import Sources, record
from .seats import BoundBackend


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("--regression", action="store_true", help="compare with a worse version of the skill")
    add("--run-dir", type=options.path, metavar="DIR", help="keep the reports here")
    options.add_thresholds(parser)


def run(args: argparse.Namespace) -> Outcome:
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
    return Outcome(
        report, ["Add --run-dir DIR to keep the reports, or --regression to see a failure."]
    )


def _replay(args: argparse.Namespace, example: Path, folder: Path) -> Outcome:
    diagnostics, source = Diagnostics(), example / "recordings" / "baseline"
    golden, canary = load_golden(example, diagnostics), load_canary(bundled("canary"), diagnostics)
    diagnostics.raise_errors()
    recorded, skill = load_spec(source), load_skill(example / "skill", golden.target_skill)
    spec = eval_spec(golden, skill, canary, recorded.target, recorded.judge)
    spec = replace(spec, iterations=recorded.iterations, model_id=recorded.model_id, replay=True)
    replies = {
        call.key: Reply(call.text or "", call.model, call.usage, is_timed=False)
        for call in Ledger(source).calls
        if call.status == ACCEPTED
    }
    seat = BoundBackend(recorded.judge, lambda _: ReplayBackend(replies))
    running = options.running_defaults(args, run_dir=folder, backend=recorded.judge.backend)
    spec = options.with_gates(spec, args)
    return record(running, spec, Choice(seat, seat), Sources({"golden": example}, skill))
