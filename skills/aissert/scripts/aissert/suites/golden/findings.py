"""The lists that tell an author what to mend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...core.report import Finding, Findings
from ...core.request import PRECISION, RECALL
from ...grading.grader import listings
from ...grading.metrics import RATES
from ...grading.replies import Verdict, verdicts_in
from ...grading.scores import ScoredTrial

Miss = tuple[ScoredTrial, Verdict]


def of_outputs(outputs: Sequence[ScoredTrial], iterations: int) -> Iterator[Findings]:
    required = (miss for miss in _misses(outputs, RECALL) if miss[1].required)
    yield Findings("Required facts that are missing", _grouped(required, iterations))
    claims = ((output, claim) for output in outputs for claim in output.verdicts(PRECISION))
    contradicted = (miss for miss in claims if miss[1].contradicted and not miss[1].flaw)
    yield Findings("Contradicted claims", _grouped(contradicted, iterations))
    for rate in sorted(listings(), key=lambda rate: listings()[rate].rank):
        others = (m for m in _misses(outputs, rate) if not (m[1].required or m[1].contradicted))
        yield Findings(listings()[rate].title, _grouped(others, iterations))
    yield _unverified(outputs)


def bad_claims(outputs: Sequence[ScoredTrial], iterations: int) -> tuple[Finding, ...]:
    """The unsupported and the contradicted."""
    return _grouped(_misses(outputs, PRECISION), iterations)


def _misses(outputs: Sequence[ScoredTrial], rate: str) -> list[Miss]:
    unwanted = RATES[rate].is_ceiling
    return [
        (output, verdict)
        for output in outputs
        for verdict in output.verdicts(rate)
        if verdict.yes == unwanted and not verdict.flaw
        if verdict.counted or verdict.contradicted
    ]


def _unverified(outputs: Sequence[ScoredTrial]) -> Findings:
    return Findings(
        "Unverified facts",
        tuple(
            Finding(trial.item.id, verdict.text, f"#{trial.iteration}: {verdict.flaw}")
            for trial in (output.trial for output in outputs)
            for verdict in verdicts_in(trial.exchanges)
            if verdict.flaw
        ),
    )


def _why(verdict: Verdict) -> str:
    if not verdict.contradicted:
        return verdict.reason
    source = f"From the {verdict.sources[0]}" if verdict.sources else "From the grounding"
    return f'{verdict.reason} {source}: "{verdict.quotes[0]}"'


def _grouped(misses: Iterable[Miss], iterations: int) -> tuple[Finding, ...]:
    """One row for each text of each item, the most frequent first."""
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for output, verdict in misses:
        groups[output.trial.item.id, verdict.text][output.trial.iteration] = _why(verdict)
    rows = []
    for (case, text), reasons in sorted(groups.items(), key=lambda group: -len(group[1])):
        which = ", ".join(f"#{iteration}" for iteration in reasons)
        note = f"{len(reasons)} of {iterations} ({which}): {next(iter(reasons.values()))}"
        rows.append(Finding(case, text, note))
    return tuple(rows)
