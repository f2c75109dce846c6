"""`golden validate`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from datetime import date

from ..core.errors import collecting
from ..core.files import shown
from ..core.report import Case, Report
from ..formats.fields import Remarks
from ..report.numbers import counted
from ..suites.authoring.lint import lint
from ..suites.facts.golden import find_target, load_golden, target_not_found
from . import golden_place, options
from .console import Result


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "DIR", "--golden-set", "the golden set's folder")
    parser.add_argument("--strict", action="store_true", help="make every warning an error")
    options.add_target(parser)


def run(args: argparse.Namespace) -> Result:
    remarks, skill = Remarks(), None
    golden = load_golden(golden_place.find_set(args), remarks)
    with collecting(remarks.errors):
        skill = find_target(golden, args.target_skill, args.target_skill_file)
        if skill is None and golden.target_skill:
            remarks.warnings.append(target_not_found(golden))
    remarks.warnings += lint(golden, skill, date.today())
    if args.strict:
        remarks = Remarks(errors=remarks.errors + remarks.warnings)
    report = Report("golden", shown(golden.folder), warnings=tuple(remarks.warnings))
    if remarks.errors:
        return Result(replace(report, errors=tuple(remarks.errors)))
    facts = sum(len(item.facts) for item in golden.items)
    size = f"{counted(len(golden.items), 'item')}, {counted(facts, 'reference fact')}"
    drafts = sum(not item.reviewed for item in golden.items)
    return Result(
        replace(
            report,
            subject=f"{report.subject} is a valid golden set for {golden.target_skill}: {size}",
            notes=(
                *([f"Target: {shown(skill.entry)}"] if skill else []),
                *[f"{counted(drafts, 'item')} to go through with `golden review`."] * bool(drafts),
                f"Set hash: {golden.hash}",
            ),
            cases=tuple(Case(item.id, "pass") for item in golden.items),
            hashes={"set": golden.hash, "items": golden.item_hashes, "skill": skill and skill.hash},
        )
    )
