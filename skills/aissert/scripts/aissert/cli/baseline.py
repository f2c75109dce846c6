"""`baseline`."""

from __future__ import annotations

import argparse
import math
import statistics
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown, to_json, write
from ..core.outcome import Outcome
from ..core.report import Metric, Notice, Report, Table
from ..formats.fields import Diagnostics
from ..formats.jsonfile import read_json
from ..grading.metrics import CORE_RATES, CRITERIA, RATES
from ..report.numbers import counted, figure
from ..stats.noise import floor
from ..suites.golden.compare import Side, require_same_judges, unchecked
from ..suites.golden.load import load_golden
from ..suites.golden.outputs import ScoredTrial
from ..suites.golden.runs import open_run
from . import options

_NOISY = (*CORE_RATES, CRITERIA)  # the other gates are promises, which noise must not loosen
_FEW = 5
_TOO_FEW = "Few iterations say little about noise; more would give tighter thresholds."


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=options.path, metavar="RUN", help="runs of one skill on one set")
    add(
        "--false-failure-rate",
        type=options.ratio,
        default=Fraction(1, 20),
        metavar="X",
        help="how often an unchanged skill may fail (default: 0.05)",
    )
    add("--iterations", type=options.count, metavar="N", help="of the runs to come (as these)")
    add("--write", action="store_true", help="put the thresholds in the set's manifest")
    add("--golden-set", type=options.path, metavar="DIR", help="if it has moved")


def run(args: argparse.Namespace) -> Outcome:
    if not 0 < args.false_failure_rate < Fraction(1, 2):
        raise AissertError("--false-failure-rate: give a number above 0 and below 0.5.")
    sides = [open_run(folder).side for folder in dict.fromkeys(run.resolve() for run in args.runs)]
    groups, spec = _pooled(sides), sides[0].spec
    names = [name for name in _NOISY if any(name in group[0].rates for group in groups)]
    if not names:
        raise AissertError(
            "These runs have no facts and no criteria, so there is no threshold to set."
        )
    iterations, risk = (
        args.iterations or spec.iterations,
        float(args.false_failure_rate) / len(names),
    )
    metrics, proposed = {}, {}
    for name in names:
        having = [group for group in groups if name in group[0].rates]
        rates = [[float(output.rates[name].low) for output in group] for group in having]
        step = statistics.fmean(1 / max(o.sizes[name], 1) for group in having for o in group)
        proposed[name] = Fraction(math.floor(100 * floor(rates, step, iterations, risk)), 100)
        mean = statistics.fmean(map(statistics.fmean, rates))
        metrics[name] = Metric(mean, details={"proposed_threshold": proposed[name]})
    defaults = {RATES[name].gate_key: value for name, value in proposed.items()}
    outcome = (
        f"Written to {shown(_write(args, sides[0], defaults))}."
        if args.write
        else "Add --write to keep them."
    )
    return Outcome(
        Report(
            kind="baseline",
            subject=f"{spec.target_skill}, from {counted(len(groups[0]), 'iteration')} an item",
            notes=(
                f"An unchanged skill should fail at most {float(args.false_failure_rate):.1%} "
                f"of runs of {counted(iterations, 'iteration')}. {outcome}",
            ),
            metrics=metrics,
            tables=(
                Table(
                    "Proposed",
                    ("key", "threshold"),
                    tuple((k, figure(v)) for k, v in defaults.items()),
                ),
            ),
            warnings=(
                *unchecked(sides),
                *([Notice("few_data", _TOO_FEW)] if len(groups[0]) < _FEW else []),
            ),
            hashes=spec.hashes,
            details={"defaults": defaults},
        )
    )


def _pooled(sides: Sequence[Side]) -> list[list[ScoredTrial]]:
    first = sides[0]
    for side in sides[1:]:
        require_same_judges(first, side)
        if _measured(side) != _measured(first):
            raise AissertError(
                f"{first.name} and {side.name} differ in their items, skill or model, which would "
                "be taken for noise. Give runs of the same ones."
            )
    groups = [[output for side in sides for output in side.groups[item]] for item in first.groups]
    if len(groups[0]) < 2:
        raise AissertError(
            "One iteration shows no noise. Give more runs, or one with more iterations."
        )
    return groups


def _measured(side: Side) -> object:
    return side.item_hashes, side.spec.hashes["skill"], side.spec.target.model


def _write(args: argparse.Namespace, side: Side, defaults: dict[str, Fraction]) -> Path:
    folder: Path = args.golden_set or (args.runs[0] / side.spec.paths["golden"]).resolve()
    diagnostics = Diagnostics()
    golden = load_golden(folder, diagnostics, side.spec.thresholds)
    diagnostics.raise_errors()
    if (
        golden.hash != side.spec.hashes["set"]
        or side.spec.smoke
        or side.spec.shard
        or side.spec.filters[:1] not in ((), ("--allow-unreviewed",))
    ):
        raise AissertError(
            f"{shown(folder)}: these runs are not of this whole set as it is now, so nothing was "
            "written. Run `eval` on it again."
        )
    path = folder / "manifest.json"
    manifest = read_json(path)
    write(path, to_json({**manifest, "defaults": {**(manifest.get("defaults") or {}), **defaults}}))
    return path
