"""`pack check`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown, utf8
from ..core.outcome import Outcome
from ..core.report import Findings, Report
from ..formats.fields import Diagnostics
from ..report.summary import one_line
from ..suites.packs import warnings
from ..suites.packs.charts import illustrated
from ..suites.packs.check import CheckSettings, check
from ..suites.packs.figures import partition
from ..suites.packs.load import load
from ..suites.packs.recording import read_recording
from ..suites.packs.results import results
from . import options, pack_options
from .pack_options import RECORDING, whole

_FILES = ("report", "html", "junit")


def configure(parser: options.Parser) -> None:
    pack_options.add_pack(parser)
    add, path, ratio = parser.add_argument, options.path, options.ratio
    summary = f"the recording (default: {RECORDING}, in the current folder)"
    add("-p", "--predictions", type=path, default=RECORDING, metavar="FILE", help=summary)
    pack_options.add_scoring(parser)
    add("--no-gates", action="store_true", help="do not read gates.yaml")
    add("--bootstrap", type=whole, default=1000, metavar="N", help="resamples (1000); 0 for none")
    add("--target-precision", type=ratio, metavar="X", help="suggest a threshold that reaches it")
    add = parser.add_argument_group("tune on dev, and confirm on test").add_argument
    add("--partition", choices=("all", "dev", "test"), default="all", help="(default: all)")
    add("--partition-seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--partition-ratio", type=ratio, default=Fraction(1, 2), metavar="X", help="dev's (0.5)")
    add = parser.add_argument_group("output").add_argument
    add("--failures", action="store_true", help="list every wrong decision")
    add("--report", type=path, metavar="FILE", help="write Markdown; HTML if FILE ends in .html")
    add("--html", type=path, metavar="FILE", help="write the report with its charts")
    add("--junit", type=path, metavar="FILE", help="write the gates as JUnit XML")


def run(args: argparse.Namespace) -> Outcome:
    diagnostics = Diagnostics()
    pack, limits = load(args.pack, diagnostics, gated=not args.no_gates)
    files = {name: path for name in _FILES if (path := getattr(args, name))}
    for name, path in files.items():
        inputs = [args.pack, args.predictions, *pack_options.own_files(pack)]
        pack_options.refuse_overwriting(f"--{name}", path, inputs)
    recording, scope = read_recording(args.predictions, pack), shown(args.predictions)
    warnings.note_extra_cases(pack, recording, scope, diagnostics)
    if args.partition != "all":
        seed, ratio = args.partition_seed, float(args.partition_ratio)
        pack = partition(pack, args.partition, seed, ratio)
        scope += f", {args.partition} partition (seed {seed}, ratio {ratio:g})"
        if not pack.cases:
            raise AissertError(f"{scope}: holds no case. Add cases, or change --partition-ratio.")
    warnings.note_gaps(pack, recording, scope, args.allow_missing, diagnostics)
    rates, gated = pack_options.rates_of(args), None if args.no_gates else limits
    settings = CheckSettings(scope, gated, rates, args.bootstrap, args.target_precision)
    checked = check(pack, recording, settings, diagnostics)
    report = illustrated(checked)
    for name, path in files.items():
        _save(path, _render(report, "html" if path.suffix.lower() == ".html" else name))
    listing = "".join(map(_listed, report.findings)) if args.failures else ""
    result = pack_options.result_of(replace(report, findings=()), args, listing)
    return replace(result, report=report, data=results(checked, args.failures))


def _render(report: Report, form: str) -> str:
    if form == "html":
        from ..report import html

        return html.render(report)
    from ..report import junit, markdown

    render = junit.render if form == "junit" else markdown.render
    return render(replace(report, findings=()))


def _save(path: Path, text: str) -> None:
    """In place, since it may be a device or a file that a CI runner holds open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(utf8(text))


def _listed(findings: Findings) -> str:
    """All of them, where the usual summary stops after a screenful."""
    rows = (f"  {one_line(f'{r.case} {r.text}')}\n    {one_line(r.note)}\n" for r in findings.rows)
    return f"\n{findings.title} ({len(findings.rows)})\n{''.join(rows)}"
