"""Reports every problem of a golden set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import collecting
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report, about_input
from ..formats.fields import Diagnostics
from ..report.numbers import counted
from ..suites.golden.gates import about_defaults
from ..suites.golden.load import find_target, load_golden, target_not_found
from .authoring.lint import lint
from .golden_place import find_set


@dataclass(frozen=True)
class ValidateOptions:
    """What to validate: `golden_set`, or the project's only set. `strict` makes warnings errors."""

    golden_set: Path | None = None
    strict: bool = False
    target_skill: str | None = None
    target_skill_file: Path | None = None


def validate_set(options: ValidateOptions, caller: Caller) -> Outcome:
    diagnostics, skill = Diagnostics(), None
    golden = load_golden(find_set(options.golden_set, caller.folder), diagnostics)
    with collecting(diagnostics.errors):
        skill = find_target(golden, options.target_skill, options.target_skill_file, caller.folder)
        if skill is None and golden.target_skill:
            diagnostics.warnings.append(target_not_found(golden))
    diagnostics.warnings += lint(golden, skill, date.today())
    if options.strict:
        diagnostics = Diagnostics(errors=diagnostics.errors + diagnostics.warnings)
    report = Report(
        "golden", shown(golden.cases or golden.folder), warnings=about_input(diagnostics.warnings)
    )
    if diagnostics.errors:
        return Outcome(replace(report, errors=tuple(diagnostics.errors)))
    facts = sum(len(item.facts) for item in golden.items)
    size = f"{counted(len(golden.items), 'item')}, {counted(facts, 'reference fact')}"
    notes = [f"Target: {shown(skill.entry)}"] if skill else []
    notes += about_defaults(golden.default_gates, golden.thresholds)
    if drafts := sum(not item.reviewed for item in golden.items):
        notes.append(f"{counted(drafts, 'item')} to go through with `golden review`.")
    return Outcome(
        replace(
            report,
            subject=f"{report.subject} is a valid golden set for {golden.target_skill}: {size}",
            notes=(*notes, f"Set hash: {golden.hash}"),
            cases=tuple(CaseResult(item.id, "pass") for item in golden.items),
            hashes={"set": golden.hash, "items": golden.item_hashes, "skill": skill and skill.hash},
        )
    )
