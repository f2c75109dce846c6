"""The lists that tell an author what to mend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...core.report import Finding, Findings
from ...core.request import RECALL
from ...grading.grader import listings
from ...grading.metrics import RATES
from ...grading.replies import Verdict, verdicts_in
from ...grading.scores import ScoredTrial

Miss = tuple[ScoredTrial, Verdict]


def of_outputs(outputs: Sequence[ScoredTrial], iterations: int) -> Iterator[Findings]:
    required = (miss for miss in _misses(outputs, RECALL) if miss[1].required)
    yield Findings("Required facts that are missing", _grouped(required, iterations))
    for rate in sorted(listings(), key=lambda rate: listings()[rate].rank):
        yield of_rate(outputs, rate, iterations)
    yield _unverified(outputs)


def of_rate(outputs: Sequence[ScoredTrial], rate: str, iterations: int) -> Findings:
    others = (miss for miss in _misses(outputs, rate) if not miss[1].required)
    return Findings(listings()[rate].title, _grouped(others, iterations))


def _misses(outputs: Sequence[ScoredTrial], rate: str) -> list[Miss]:
    unwanted = RATES[rate].is_ceiling
    return [(o, v) for o in outputs for v in o.verdicts(rate) if v.yes == unwanted and not v.flaw]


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


def _grouped(misses: Iterable[Miss], iterations: int) -> tuple[Finding, ...]:
    """One row for each text of each item, the most frequent first."""
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for output, verdict in misses:
        groups[output.trial.item.id, verdict.text][output.trial.iteration] = verdict.reason
    rows = []
    for (case, text), reasons in sorted(groups.items(), key=lambda group: -len(group[1])):
        which = ", ".join(f"#{iteration}" for iteration in reasons)
        note = f"{len(reasons)} of {iterations} ({which}): {next(iter(reasons.values()))}"
        rows.append(Finding(case, text, note))
    return tuple(rows)
