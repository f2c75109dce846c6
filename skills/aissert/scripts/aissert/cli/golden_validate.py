"""`golden validate`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from datetime import date

from ..core.errors import collecting
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report, about_input
from ..formats.fields import Diagnostics
from ..report.numbers import counted
from ..suites.golden.load import find_target, load_golden, target_not_found
from ..workflows.authoring.lint import lint
from . import golden_place, options


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "DIR", "--golden-set", "the golden set's folder")
    parser.add_argument("--strict", action="store_true", help="make every warning an error")
    options.add_target(parser)


def run(args: argparse.Namespace) -> Outcome:
    diagnostics, skill = Diagnostics(), None
    golden = load_golden(golden_place.find_set(args), diagnostics)
    with collecting(diagnostics.errors):
        skill = find_target(golden, args.target_skill, args.target_skill_file)
        if skill is None and golden.target_skill:
            diagnostics.warnings.append(target_not_found(golden))
    diagnostics.warnings += lint(golden, skill, date.today())
    if args.strict:
        diagnostics = Diagnostics(errors=diagnostics.errors + diagnostics.warnings)
    report = Report("golden", shown(golden.folder), warnings=about_input(diagnostics.warnings))
    if diagnostics.errors:
        return Outcome(replace(report, errors=tuple(diagnostics.errors)))
    facts = sum(len(item.facts) for item in golden.items)
    size = f"{counted(len(golden.items), 'item')}, {counted(facts, 'reference fact')}"
    drafts = sum(not item.reviewed for item in golden.items)
    return Outcome(
        replace(
            report,
            subject=f"{report.subject} is a valid golden set for {golden.target_skill}: {size}",
            notes=(
                *([f"Target: {shown(skill.entry)}"] if skill else []),
                *[f"{counted(drafts, 'item')} to go through with `golden review`."] * bool(drafts),
                f"Set hash: {golden.hash}",
            ),
            cases=tuple(CaseResult(item.id, "pass") for item in golden.items),
            hashes={"set": golden.hash, "items": golden.item_hashes, "skill": skill and skill.hash},
        )
    )
