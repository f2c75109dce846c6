"""Scores a pack's recording, applies its gates, and writes the reports that are asked for."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown, utf8
from ..core.outcome import Outcome
from ..core.report import Findings, Report
from ..core.secrets import hide
from ..formats.fields import Diagnostics
from ..report.summary import one_line
from ..suites.packs import warnings
from ..suites.packs.charts import illustrated
from ..suites.packs.check import CheckSettings, check
from ..suites.packs.figures import DRAWS, Rates, partition
from ..suites.packs.load import load
from ..suites.packs.recording import read_recording
from ..suites.packs.results import results
from .pack_output import RECORDING, outcome_of, own_files, refuse_overwrite


@dataclass(frozen=True)
class PackCheckOptions:
    """Which recording to score, on which cases. `report`, `html` and `junit` are files to write."""

    pack: Path
    predictions: Path = RECORDING
    allow_missing: bool = False
    rates: Rates = field(default_factory=Rates)
    no_gates: bool = False
    bootstrap: int = DRAWS
    target_precision: Fraction | None = None
    partition: str = "all"
    partition_seed: int = 0
    partition_ratio: Fraction = Fraction(1, 2)
    failures: bool = False
    report: Path | None = None
    html: Path | None = None
    junit: Path | None = None


def check_pack(options: PackCheckOptions, caller: Caller) -> Outcome:
    diagnostics = Diagnostics()
    pack, limits = load(options.pack, diagnostics, gated=not options.no_gates)
    wanted = {"report": options.report, "html": options.html, "junit": options.junit}
    files = {name: path for name, path in wanted.items() if path}
    for name, path in files.items():
        inputs = [options.pack, options.predictions, *own_files(pack)]
        refuse_overwrite(f"--{name}", path, inputs)
    recording, scope = read_recording(options.predictions, pack), shown(options.predictions)
    warnings.note_extra_cases(pack, recording, scope, diagnostics)
    if options.partition != "all":
        seed, ratio = options.partition_seed, float(options.partition_ratio)
        pack = partition(pack, options.partition, seed, ratio)
        scope += f", {options.partition} partition (seed {seed}, ratio {ratio:g})"
        if not pack.cases:
            raise AissertError(f"{scope}: holds no case. Add cases, or change --partition-ratio.")
    warnings.note_gaps(pack, recording, scope, options.allow_missing, diagnostics)
    gated = None if options.no_gates else limits
    settings = CheckSettings(
        scope, gated, options.rates, options.bootstrap, options.target_precision
    )
    checked = check(pack, recording, settings, diagnostics)
    report = illustrated(checked)
    for name, path in files.items():
        _save(path, _render(report, "html" if path.suffix.lower() == ".html" else name))
    listing = "".join(map(_listed, report.findings)) if options.failures else ""
    outcome = outcome_of(replace(report, findings=()), listing)
    return replace(outcome, report=report, data=results(checked, options.failures))


def _render(report: Report, form: str) -> str:
    if form == "html":
        from ..report import html

        return html.render(report)
    from ..report import junit, markdown

    render = junit.render if form == "junit" else markdown.render
    return render(replace(report, findings=()))


def _save(path: Path, text: str) -> None:
    """Write in place, since the path may be a device or a file that a CI runner holds open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(utf8(hide(text)))


def _listed(findings: Findings) -> str:
    """Every finding, where the usual summary stops after a screenful."""
    rows = (f"  {one_line(f'{r.case} {r.text}')}\n    {one_line(r.note)}\n" for r in findings.rows)
    return f"\n{findings.title} ({len(findings.rows)})\n{''.join(rows)}"
