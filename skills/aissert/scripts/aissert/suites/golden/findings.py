"""The lists that tell an author what to mend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from ...checks.folding import fold
from ...checks.vocabulary import with_own_id
from ...checks.wording import gist, says_the_same
from ...core.report import Finding, Findings
from ...core.request import PRECISION, RECALL
from ...grading.grader import listings
from ...grading.metrics import CHECKS, RATES, SUCCESS
from ...grading.replies import brief
from ...grading.scores import ScoredTrial
from ...grading.verdicts import Verdict, verdicts_in
from ...report.numbers import counted

Miss = tuple[ScoredTrial, Verdict]
SIMILAR = " Similar: "  # in a note, before the other wordings of a claim
_ALIKE = 0.55  # the share of their words that two wordings of one claim have in common


def of_outputs(
    outputs: Sequence[ScoredTrial], iterations: int, failed: Collection[str]
) -> Iterator[Findings]:
    """The lists behind the `failed` gates come before the others, but for the two gravest."""

    def listed(title: str, rate: str, misses: Iterable[Miss]) -> Findings:
        return Findings(title, _rows(rate, _across_items(rate, _by_item(rate, misses)), iterations))

    required = (miss for miss in _misses(outputs, RECALL) if miss[1].required)
    yield listed("Required facts that are missing", RECALL, required)
    claims = ((output, claim) for output in outputs for claim in output.verdicts(PRECISION))
    contradicted = (miss for miss in claims if miss[1].contradicted and not miss[1].flaw)
    yield listed("Contradicted claims", PRECISION, contradicted)
    for rate in sorted(listings(), key=lambda rate: (rate not in failed, listings()[rate].rank)):
        others = (m for m in _misses(outputs, rate) if not (m[1].required or m[1].contradicted))
        yield listed(listings()[rate].title, rate, others)
    yield _unverified(outputs)


def new_bad_claims(
    before: Sequence[ScoredTrial], after: Sequence[ScoredTrial], iterations: int
) -> tuple[Finding, ...]:
    """The unsupported and the contradicted that their item did not have `before`."""
    seen: dict[str, set[frozenset[str]]] = defaultdict(set)
    for output, claim in _misses(before, PRECISION):
        seen[output.trial.item.id].add(gist(claim.text))
    new = (
        (output, claim)
        for output, claim in _misses(after, PRECISION)
        if not any(says_the_same(gist(claim.text), old) for old in seen[output.trial.item.id])
    )
    return _rows(PRECISION, _by_item(PRECISION, new), iterations)


def label(rate: str, verdict: Verdict) -> str:
    return with_own_id(verdict.id, verdict.text) if rate in (CHECKS, SUCCESS) else verdict.text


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
    output, verdict = miss
    if any(label(rate, other) == label(rate, verdict) for _, other in group):
        return 1
    if rate != PRECISION or any(other is output for other, _ in group):
        return 0
    if not all(_numbers_agree(other.text, verdict.text) for _, other in group):
        return 0
    return max(_overlap(other, verdict) for _, other in group)


def _numbers_agree(*texts: str) -> bool:
    less, more = sorted(({w for w in gist(text) if w[0].isdigit()} for text in texts), key=len)
    return less <= more


def _overlap(one: Verdict, other: Verdict) -> float:
    ours, theirs = gist(one.text), gist(other.text)
    is_quoted_alike = bool(one.output_quotes) and one.output_quotes == other.output_quotes
    shared = 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)
    return max(shared, _ALIKE if is_quoted_alike else 0)


def _across_items(rate: str, groups: Iterable[list[Miss]]) -> list[list[Miss]]:
    merged: dict[str, list[Miss]] = defaultdict(list)
    for group in groups:
        merged[fold(label(rate, group[0][1]))] += group
    return list(merged.values())


def _where(trials: Sequence[tuple[str, int]], items: Sequence[str], iterations: int) -> str:
    if items[1:]:
        return f" (in {len(items)} items: {brief(items)})"
    numbers = ", ".join(str(iteration) for _, iteration in trials)
    return f" (iteration{'s' if trials[1:] else ''} {numbers})" if len(trials) < iterations else ""


def _rows(rate: str, groups: Iterable[list[Miss]], iterations: int) -> tuple[Finding, ...]:
    """The most frequent first."""
    rows = []
    for group in groups:
        trials = list({(o.trial.item.id, o.trial.iteration): None for o, _ in group})
        items, text = list(dict.fromkeys(item for item, _ in trials)), label(rate, group[0][1])
        total = counted(iterations * len(items), "output")
        note = f"{len(trials)} of {total}{_where(trials, items, iterations)}: {_why(group[0][1])}"
        others = {f'"{v.text}"': None for _, v in group if fold(label(rate, v)) != fold(text)}
        note += f"{SIMILAR}{brief(list(others))}" if others else ""
        rows.append((len(trials), Finding(items[0], text, note)))
    return tuple(row for _, row in sorted(rows, key=lambda row: -row[0]))
