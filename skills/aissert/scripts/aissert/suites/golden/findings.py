"""The lists that tell an author what to mend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...core.report import Finding, Findings
from ...core.request import EXTRACTOR, RECALL
from ...grading.metrics import CHECKS, CRITERIA, FALSE_COMPLETION, FORBIDDEN, SUCCESS
from ...grading.replies import VERDICTS, Verdict
from ..canary.marks import Mark
from .outputs import ScoredTrial


def of_outputs(outputs: Sequence[ScoredTrial], iterations: int) -> list[Findings]:
    def listed(name: str, yes: bool) -> list[tuple[ScoredTrial, Verdict]]:
        return [(o, r) for o in outputs for r in o.rulings[name] if r.yes == yes and not r.flaw]

    def is_required(miss: tuple[ScoredTrial, Verdict]) -> bool:
        return any(fact.required and fact.id == miss[1].id for fact in miss[0].trial.item.facts)

    missing = listed(RECALL, False)
    lists = {
        "Required facts that are missing": [miss for miss in missing if is_required(miss)],
        "False completions": listed(FALSE_COMPLETION, True),
        "Failed oracles": listed(SUCCESS, False),
        "Forbidden claims": listed(FORBIDDEN, True),
        "Missing facts": [miss for miss in missing if not is_required(miss)],
    }
    return [
        *(Findings(title, _grouped(rulings, iterations)) for title, rulings in lists.items()),
        unsupported_claims(outputs, iterations),
        Findings("Unmet criteria", _grouped(listed(CRITERIA, False), iterations)),
        Findings("Failed checks", _grouped(listed(CHECKS, False), iterations)),
        unverified_facts(outputs),
    ]


def unsupported_claims(outputs: Sequence[ScoredTrial], iterations: int) -> Findings:
    made_up = [(o, c.judged) for o in outputs for c in o.claims if not (c.judged.yes or c.flaw)]
    return Findings("Unsupported claims", _grouped(made_up, iterations))


def unverified_facts(outputs: Sequence[ScoredTrial]) -> Findings:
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
            about = ", ".join(filter(None, (mark.kind, "borderline" * mark.borderline)))
            note = f"expected {label}{f' ({about})' if about else ''}: {mark.reason}"
            rows.append(Finding(mark.line.id, mark.text, note))
    return Findings("Canary disagreements", tuple(rows))


def _grouped(
    rulings: Sequence[tuple[ScoredTrial, Verdict]], iterations: int
) -> tuple[Finding, ...]:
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
