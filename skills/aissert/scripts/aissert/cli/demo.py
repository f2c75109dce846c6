"""`demo`."""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from ..backends.replay import ReplayBackend
from ..core.bundle import bundled
from ..core.files import relative, shown
from ..core.job import Reply
from ..core.report import Report
from ..engine.ledger import ACCEPTED, Ledger
from ..engine.scheduler import Limits
from ..formats.fields import Remarks
from ..suites.facts.canary_lines import load_canary
from ..suites.facts.golden import load_golden
from ..suites.facts.spec import eval_spec, load_spec
from ..suites.skill_files import load_skill
from . import options
from .console import Result
from .recorder import run_to_report


def configure(parser: options.Parser) -> None:
    parser.add_argument("--run-dir", type=options.path, metavar="DIR", help="keep the reports here")
    options.add_thresholds(parser)


def run(args: argparse.Namespace) -> Result:
    if args.run_dir:
        report = _replay(args, args.run_dir)
        return Result(report, [f"Report: {shown(args.run_dir / 'report.md')}"])
    with tempfile.TemporaryDirectory(prefix="aissert-") as scratch:
        return Result(_replay(args, Path(scratch)), ["Add --run-dir DIR to keep the reports."])


def _replay(args: argparse.Namespace, folder: Path) -> Report:
    example, remarks = bundled("golden/example"), Remarks()
    golden = load_golden(example, remarks)
    canary = load_canary(bundled("canary"), remarks)
    remarks.raise_errors()
    source = example / "recordings" / "baseline"
    recorded = load_spec(source)
    skill = load_skill(example / "skill", golden.target_skill)
    spec = replace(
        eval_spec(golden, skill, canary, recorded.target, recorded.judge),
        iterations=recorded.iterations,
        model_id=recorded.model_id,
        paths={"golden": relative(example, folder)},
        thresholds={**golden.thresholds, **options.thresholds_of(args)},
        replay=True,
    )
    replies = {
        call.key: Reply(call.text or "", call.model, call.usage)
        for call in Ledger(source).calls
        if call.status == ACCEPTED
    }
    return run_to_report(spec, folder, ReplayBackend(replies), Limits(workers=1, timeout=1))
