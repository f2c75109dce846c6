"""The loop itself. It makes no call: a `Lab` gives it trials and proposals, or says to wait."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any, Protocol

from ...core.metric import MetricSpec
from ...grading.differences import Pair, delta, differences, mean_of, measures, p_gain, sign
from ...grading.metrics import ALPHA
from ...report.numbers import counted, figure, p_value
from .cases import Case, Miss, Sample, Samples, Seal
from .edits import Files, Proposal, Refused, applied, plain, refuse_copies, refuse_header_changes

START, ORIGINAL, FINAL = "start", "sealed-original", "sealed-final"  # variants
MOST_AIMED = 3  # cases on which an edit is tried first
_WORTH_CONFIRMING = Fraction(1, 5)  # the share of their shortfall that it must make up there
_MOST_FAILURES, _LONGEST_SHOWN = 20, 3000


class Waiting(Exception):
    """The lab has not got it yet."""


class Lab(Protocol):
    def measure(self, versions: Mapping[str, Files], cases: Sequence[str]) -> list[Samples]:
        """Fresh trials of each version, which goes by the name of its variant."""

    def propose(self, number: int, payload: Mapping[str, Any]) -> Proposal: ...


@dataclass(frozen=True)
class Goal:
    """`rate` is the one to raise, and `others` must not fall. All is settled before any call.

    If the skill `is_source` of its cases' facts, the editor may see those in it.
    """

    files: Files
    cases: Sequence[Case]
    rate: MetricSpec
    others: Sequence[MetricSpec]
    rounds: int
    only_description: bool = False
    is_source: bool = False

    def named(self, sealed: bool) -> list[str]:
        return [case.id for case in self.cases if case.is_sealed == sealed]


@dataclass(frozen=True)
class Round:
    """`before` and `after` are the files around the edit; the same, if it could not be made."""

    proposal: Proposal
    before: Files
    after: Files
    is_kept: bool
    why: str


@dataclass
class History:
    """What has happened so far. `sealed` has the original's trials, and the final version's."""

    files: Files
    rounds: list[Round] = field(default_factory=list)
    ending: str = ""
    sealed: list[Samples] = field(default_factory=list)
    is_over: bool = False


def improve(goal: Goal, lab: Lab) -> History:
    history = History(goal.files)
    try:
        _edit(goal, lab, history)
        if history.files != goal.files:
            versions = {ORIGINAL: goal.files, FINAL: history.files}
            history.sealed = lab.measure(versions, goal.named(sealed=True))
        history.is_over = True
    except Waiting:
        pass
    return history


def pairs_of(before: Samples, after: Samples, rate: str = "") -> list[Pair]:
    """With `rate`, only the cases that measure it."""
    pairs = ((before[case], after[case]) for case in after)
    return [pair for pair in pairs if not rate or measures(rate, pair)]


def _edit(goal: Goal, lab: Lab, history: History) -> None:
    (known,) = lab.measure({START: goal.files}, goal.named(sealed=False))
    seal = Seal(goal.cases, goal.is_source)
    for number in range(1, goal.rounds + 1):
        failures = list(_failures(goal, known, seal))
        if not any(goal.rate.name in failure["rates"] for failure in failures):
            history.ending = (
                f"It stopped editing: no failure in {goal.rate.name} recurs on the open cases."
            )
            return
        shown = seal.files({name: plain(text) for name, text in history.files.items()})
        payload = {
            "files": shown,
            "failures": failures[:_MOST_FAILURES],
            "refused": [
                {"edits": [asdict(edit) for edit in past.proposal.edits], "why": past.why}
                for past in history.rounds
                if not past.is_kept
            ],
            "edit": "only the description in SKILL.md" if goal.only_description else "any file",
        }
        proposal = lab.propose(number, payload)
        if not proposal.edits:
            history.ending = f"The editor proposed no further edit: {proposal.reason}"
            return
        before = after = history.files
        try:
            after = applied(before, proposal.edits, shown)
            _refuse_unfit(goal, history, proposal, after)
            known, why = _tried(goal, lab, number, known, (before, after))
            history.files = after
        except Refused as refusal:
            why = f"{refusal}."
        history.rounds.append(Round(proposal, before, after, history.files is not before, why))
    history.ending = f"It had its {counted(goal.rounds, 'round')}."


def _refuse_unfit(goal: Goal, history: History, proposal: Proposal, after: Files) -> None:
    refuse_header_changes(history.files, after, goal.only_description)
    refuse_copies(proposal.edits, goal.files, [case for case in goal.cases if not case.is_sealed])
    if after == goal.files or any(after == past.after for past in history.rounds):
        raise Refused("that version was tried before")


def _tried(
    goal: Goal, lab: Lab, number: int, known: Samples, versions: tuple[Files, Files]
) -> tuple[Samples, str]:
    """The edited version's trials, and why it is kept. Raises `Refused` if it is not."""
    rate, short = goal.rate, _shortfalls(goal.rate, known)
    aimed = sorted((case for case in short if short[case]), key=short.__getitem__)[-MOST_AIMED:]
    (probe,) = lab.measure({f"round{number}-aimed": versions[1]}, aimed)
    gained = sum(sign(rate) * delta(rate, pair) for pair in pairs_of(known, probe, rate.name))
    if gained < _WORTH_CONFIRMING * sum(short[case] for case in aimed):
        raise Refused(f"it did little or nothing for the {counted(len(aimed), 'case')} it aims at")
    # Those cases were chosen for their bad luck too, so only fresh trials of both can decide.
    named = {f"round{number}-{side}": files for side, files in zip(("before", "after"), versions)}
    before, after = lab.measure(named, goal.named(sealed=False))
    if not (pairs := pairs_of(before, after, rate.name)):
        raise Refused(f"no output gave a figure for {rate.name}")
    means = [sum(mean_of(rate, pair[side]) for pair in pairs) / len(pairs) for side in (0, 1)]
    chance = p_gain(rate, pairs).high
    change = f"{rate.name} went from {figure(means[0])} to {figure(means[1])} on the open cases"
    if chance > ALPHA:
        raise Refused(f"{change}, which may be chance (p = {p_value(float(chance))})")
    if loss := _loss(goal, before, after):
        raise Refused(f"{change}, but {loss}")
    return after, f"{change} (p = {p_value(float(chance))}), and nothing else was lost."


def _shortfalls(rate: MetricSpec, samples: Samples) -> dict[str, Fraction]:
    ideal = 0 if rate.is_ceiling else 1
    having = {case: group for case, group in samples.items() if measures(rate.name, (group, group))}
    return {case: abs(ideal - mean_of(rate, group)) for case, group in having.items()}


def _loss(goal: Goal, before: Samples, after: Samples) -> str:
    for case, group in after.items():
        held = {miss.key for sample in before[case] for miss in sample.misses}
        for key, misses in _recurring(group).items():
            if misses[0].is_promise and key not in held:
                return f"it now fails this, which it never did before: {misses[0].what.rstrip('.')}"
    pairs = pairs_of(before, after)
    others = [spec for spec in goal.others if any(measures(spec.name, pair) for pair in pairs)]
    fallen = (n for n, change in differences(pairs, others).items() if change.p_loss.low <= ALPHA)
    return next((f"{name} got worse" for name in fallen), "")


def _recurring(group: Sequence[Sample]) -> dict[str, list[Miss]]:
    """What went wrong in more than half of a case's trials."""
    found: dict[str, list[Miss]] = defaultdict(list)
    for sample in group:
        for key, miss in {miss.key: miss for miss in sample.misses}.items():
            found[key].append(miss)
    return {key: misses for key, misses in found.items() if 2 * len(misses) > len(group)}


def _failures(goal: Goal, known: Samples, seal: Seal) -> Iterator[dict[str, Any]]:
    """The cases take turns, so that a cut list still shows a pattern. The goal's rate is first."""

    def shown(text: str) -> str:
        text = seal.without(text)
        return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]} [cut]"

    found = [
        (not any(goal.rate.name in miss.rates for miss in misses), place, number, case, misses)
        for number, case in enumerate(goal.cases)
        for place, misses in enumerate(_recurring(known.get(case.id, ())).values())
    ]
    seen: set[str] = set()
    for *_, case, misses in sorted(found, key=lambda entry: entry[:3]):
        group, key = known[case.id], misses[0].key
        outputs = {any(m.key == key for m in sample.misses): sample.output for sample in group}
        example = {"input": shown("\n\n".join(case.given)), "output": shown(outputs[True])}
        yield {
            "case": case.id,
            "rates": list(dict.fromkeys(rate for miss in misses for rate in miss.rates)),
            "problem": shown(misses[0].what),
            "failed": f"{len(misses)} of {len(group)}",
            "reasons": list(dict.fromkeys(shown(miss.reason) for miss in misses)),
            **({} if case.id in seen else example),
            **({"passing_output": shown(outputs[False])} if False in outputs else {}),
        }
        seen.add(case.id)
