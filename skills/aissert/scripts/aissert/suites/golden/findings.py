"""The lists that tell an author what to mend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...checks.quotes import fold
from ...checks.wording import gist
from ...core.report import Finding, Findings
from ...core.request import PRECISION, RECALL
from ...grading.grader import listings
from ...grading.metrics import CHECKS, RATES, SUCCESS
from ...grading.replies import Verdict, brief, verdicts_in
from ...grading.scores import ScoredTrial

Miss = tuple[ScoredTrial, Verdict]
_ALIKE = 0.5  # the share of their words that two wordings of one claim have in common


def of_outputs(outputs: Sequence[ScoredTrial], iterations: int) -> Iterator[Findings]:
    def listed(title: str, rate: str, misses: Iterable[Miss]) -> Findings:
        return Findings(title, _rows(rate, _across_items(rate, _by_item(rate, misses)), iterations))

    required = (miss for miss in _misses(outputs, RECALL) if miss[1].required)
    yield listed("Required facts that are missing", RECALL, required)
    claims = ((output, claim) for output in outputs for claim in output.verdicts(PRECISION))
    contradicted = (miss for miss in claims if miss[1].contradicted and not miss[1].flaw)
    yield listed("Contradicted claims", PRECISION, contradicted)
    for rate in sorted(listings(), key=lambda rate: listings()[rate].rank):
        others = (m for m in _misses(outputs, rate) if not (m[1].required or m[1].contradicted))
        yield listed(listings()[rate].title, rate, others)
    yield _unverified(outputs)


def bad_claims(outputs: Sequence[ScoredTrial], iterations: int) -> tuple[Finding, ...]:
    """The unsupported and the contradicted, item by item."""
    return _rows(PRECISION, _by_item(PRECISION, _misses(outputs, PRECISION)), iterations)


def label(rate: str, verdict: Verdict) -> str:
    """aissert words a check itself, so its author knows it by its id."""
    return f"{verdict.id}: {verdict.text}" if rate in (CHECKS, SUCCESS) else verdict.text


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


def _by_item(rate: str, misses: Iterable[Miss]) -> list[list[Miss]]:
    """One group for each expectation or claim of each item."""
    items: dict[str, list[list[Miss]]] = defaultdict(list)
    for miss in misses:
        groups = items[miss[0].trial.item.id]
        likeness = [_likeness(rate, group, miss) for group in groups]
        if likeness and max(likeness) >= _ALIKE:
            groups[likeness.index(max(likeness))].append(miss)
        else:
            groups.append([miss])
    return [group for groups in items.values() for group in groups]


def _likeness(rate: str, group: Sequence[Miss], miss: Miss) -> float:
    """Each output words a claim anew. Two claims of one output, or two numbers, are never one."""
    (output, verdict), first = miss, group[0][1]
    if label(rate, first) == label(rate, verdict):
        return 1
    if rate != PRECISION or any(other is output for other, _ in group):
        return 0
    words = (gist(first.text), gist(verdict.text))
    less, more = sorted(({word for word in some if word[0].isdigit()} for some in words), key=len)
    if not less <= more:
        return 0
    is_quoted_alike = bool(first.output_quotes) and first.output_quotes == verdict.output_quotes
    return max(
        len(words[0] & words[1]) / max(len(words[0] | words[1]), 1),
        _ALIKE if is_quoted_alike else 0,
    )


def _across_items(rate: str, groups: Iterable[list[Miss]]) -> list[list[Miss]]:
    merged: dict[str, list[Miss]] = defaultdict(list)
    for group in groups:
        merged[fold(label(rate, group[0][1]))] += group
    return list(merged.values())


def _rows(rate: str, groups: Iterable[list[Miss]], iterations: int) -> tuple[Finding, ...]:
    """The most frequent first."""
    rows = []
    for group in groups:
        trials = list({(o.trial.item.id, o.trial.iteration): None for o, _ in group})
        items, text = list(dict.fromkeys(item for item, _ in trials)), label(rate, group[0][1])
        which = ", ".join(f"#{iteration}" for _, iteration in trials)
        where = f"in {len(items)} items: {brief(items)}" if items[1:] else which
        note = f"{len(trials)} of {iterations * len(items)} ({where}): {_why(group[0][1])}"
        others = {f'"{v.text}"': None for _, v in group if fold(label(rate, v)) != fold(text)}
        note += f" Also worded as {brief(list(others))}" if others else ""
        rows.append((len(trials), Finding(items[0], text, note)))
    return tuple(row for _, row in sorted(rows, key=lambda row: -row[0]))
