"""The lists that tell an author what to mend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...core.job import EXTRACTOR
from ...core.report import Finding, Findings
from .canary import Mark
from .outputs import Scored
from .replies import VERDICTS, Ruling


def missing_facts(outputs: Sequence[Scored], iterations: int) -> Findings:
    misses = [(o, fact) for o in outputs for fact in o.expected if not (fact.yes or fact.flaw)]
    return Findings("Missing facts", _grouped(misses, iterations))


def unsupported_claims(outputs: Sequence[Scored], iterations: int) -> Findings:
    made_up = [(o, c.judged) for o in outputs for c in o.claims if not (c.judged.yes or c.flaw)]
    return Findings("Unsupported claims", _grouped(made_up, iterations))


def unverified_facts(outputs: Sequence[Scored]) -> Findings:
    return Findings(
        "Unverified facts",
        tuple(
            Finding(output.trial.item.id, ruling.text, f"#{output.trial.iteration}: {ruling.flaw}")
            for output in outputs
            for question in output.trial.questions[1:]
            for ruling in question.rulings
            if ruling.flaw
        ),
    )


def disagreements(marks: Sequence[Mark]) -> Findings:
    rows = []
    for mark in marks:
        if not mark.agreed:
            judge = mark.line.judge
            label = "this" if judge == EXTRACTOR else VERDICTS[judge][not mark.expected]
            note = f"expected {label}{' (borderline)' if mark.borderline else ''}: {mark.reason}"
            rows.append(Finding(mark.line.id, mark.text, note))
    return Findings("Canary disagreements", tuple(rows))


def _grouped(rulings: Sequence[tuple[Scored, Ruling]], iterations: int) -> tuple[Finding, ...]:
    """One row for each text of each item, the most frequent first."""
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for output, ruling in rulings:
        groups[output.trial.item.id, ruling.text][output.trial.iteration] = ruling.reason
    rows = []
    for (case, text), reasons in sorted(groups.items(), key=lambda group: -len(group[1])):
        which = ", ".join(f"#{iteration}" for iteration in reasons)
        note = f"{len(reasons)} of {iterations} ({which}): {next(iter(reasons.values()))}"
        rows.append(Finding(case, text, note))
    return tuple(rows)
