"""Proposes thresholds from the noise that runs show."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import relative, shown, to_json, write
from ..core.outcome import Outcome
from ..core.report import Metric, Notice, Report, Table
from ..formats.fields import Diagnostics
from ..formats.jsonfile import read_json
from ..grading.metrics import CORE_RATES, CRITERIA, RATES
from ..grading.scores import ScoredTrial
from ..report.numbers import counted, figure
from ..runs.recording import read_settings
from ..stats.noise import floor
from ..suites.cases.settings import FILE, KEY
from ..suites.golden.against import open_side
from ..suites.golden.compare import Side, require_same_judges, unchecked
from ..suites.golden.load import load_golden

_NOISY = (*CORE_RATES, CRITERIA)  # the other gates are promises, which noise must not loosen
_FEW = 5
_TOO_FEW = "Few iterations say little about noise; more would give tighter thresholds."


@dataclass(frozen=True)
class BaselineOptions:
    """`iterations` are those of the runs to come. `write` puts the result in the manifest."""

    runs: tuple[Path, ...]
    false_failure_rate: Fraction = Fraction(1, 20)
    iterations: int | None = None
    write: bool = False
    golden_set: Path | None = None


def baseline(options: BaselineOptions, caller: Caller) -> Outcome:
    if not 0 < options.false_failure_rate < Fraction(1, 2):
        raise AissertError("--false-failure-rate: give a number above 0 and below 0.5.")
    sides = [open_side(folder) for folder in dict.fromkeys(run.resolve() for run in options.runs)]
    groups, spec = _pooled(sides), sides[0].spec
    samples = min(map(len, groups))
    names = [name for name in _NOISY if any(name in o.rates for group in groups for o in group)]
    if not names:
        raise AissertError(
            "These runs have no facts and no criteria, so there is no threshold to set."
        )
    iterations, risk = (
        options.iterations or spec.iterations,
        float(options.false_failure_rate) / len(names),
    )
    metrics, proposed = {}, {}
    for name in names:
        having = [some for group in groups if (some := [o for o in group if name in o.rates])]
        rates = [[float(output.rates[name].low) for output in group] for group in having]
        step = statistics.fmean(1 / max(o.grades[name].size, 1) for group in having for o in group)
        proposed[name] = Fraction(math.floor(100 * floor(rates, step, iterations, risk)), 100)
        mean = statistics.fmean(map(statistics.fmean, rates))
        metrics[name] = Metric(mean, details={"proposed_threshold": proposed[name]})
    defaults = {RATES[name].gate_key: value for name, value in proposed.items()}
    outcome = _write(options, sides[0], defaults) if options.write else "Add --write to keep them."
    return Outcome(
        Report(
            kind="baseline",
            subject=f"{spec.target_skill}, from {counted(samples, 'iteration')} an item",
            notes=(
                f"An unchanged skill should fail at most {float(options.false_failure_rate):.1%} "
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
                *([Notice("few_data", _TOO_FEW)] if samples < _FEW else []),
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
    # A trial that several runs hold, as after `--reuse`, is still one sample.
    by_item = (
        {o.trial.identity: o for s in sides for o in s.groups[item]} for item in first.groups
    )
    groups = [list(outputs.values()) for outputs in by_item]
    if min(map(len, groups)) < 2:
        raise AissertError(
            "One iteration shows no noise. Give more runs, or one with more iterations."
        )
    return groups


def _measured(side: Side) -> object:
    return side.spec.item_hashes, side.spec.hashes["skill"], side.spec.target.model


def _write(options: BaselineOptions, side: Side, defaults: dict[str, Fraction]) -> str:
    """Says where the thresholds went or, for a skill's own cases, where to put them."""
    folder: Path = options.golden_set or read_settings(options.runs[0]).paths["golden"]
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
    if golden.cases:
        config = golden.config or Path(FILE)
        entry = {relative(Path(golden.target_path), config.parent): {"defaults": defaults}}
        return (
            f"Nothing was written, since {shown(golden.cases)} holds no gates. Put them in "
            f'{shown(config)}, last under "{KEY}": {to_json(entry, 0).strip()[1:-1]}'
        )
    path = folder / "manifest.json"
    manifest = read_json(path)
    write(path, to_json({**manifest, "defaults": {**(manifest.get("defaults") or {}), **defaults}}))
    return f"Written to {shown(path)}."
