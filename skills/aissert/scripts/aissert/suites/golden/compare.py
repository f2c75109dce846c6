"""Compares two runs, item by item."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...core.digest import digest
from ...core.errors import AissertError
from ...core.report import CaseResult, Finding, Findings, Gate, Metric, Notice, Report, Table
from ...core.request import PRECISION
from ...grading.differences import delta, differences, measures, sign
from ...grading.grader import listings
from ...grading.metrics import ALPHA, CORE_RATES, LOSSES, NEW_RATES, RATES
from ...grading.replies import brief
from ...grading.scores import ScoredTrial
from ...report.gates import apply
from ...report.numbers import counted, figure, signed
from ...stats import permutation
from ..canary.report import CANARY_OFF
from .figures import Groups
from .findings import label, new_bad_claims
from .spec import Spec
from .staleness import item_changes
from .versions import about_models, cost_table, skill_diff, spending

_TOO_FEW = Notice(
    "few_data",
    "The data are too few to detect any change, however large, so this comparison "
    "cannot fail. Run more iterations or more items.",
)
_OTHER_JUDGES = Notice(
    "other_judges", "The judges were reached in different ways, and may be different models."
)
LOST, INVENTED = "Facts lost", "New unsupported claims"
Pair = tuple[Sequence[ScoredTrial], Sequence[ScoredTrial]]


@dataclass(frozen=True)
class Side:
    """One run of a comparison. `groups` is empty unless the run's figures can be trusted."""

    name: str
    spec: Spec
    groups: Groups
    judge_models: tuple[str, ...]


def judges_differ(first: Side, second: Side) -> str:
    """How they do, if they do. It would be read as a difference between skills."""
    sides = (first, second)
    known = [side.judge_models for side in sides]
    if not all(known):
        known = [(side.spec.judge.model,) if side.spec.judge.model else () for side in sides]
    if first.spec.hashes["prompts"] != second.spec.hashes["prompts"]:
        return "their prompts differ"
    if all(known) and known[0] != known[1]:
        return f"their models differ ({known[0][-1]} and {known[1][-1]})"
    return ""


def judges_may_differ(first: Side, second: Side) -> bool:
    """Whether they were reached in different ways, and do not both say which model they are."""
    return first.spec.judge != second.spec.judge and not (
        first.judge_models and second.judge_models
    )


def require_same_judges(first: Side, second: Side) -> None:
    if cause := judges_differ(first, second):
        pin = f" --judge-model {second.spec.judge.model}" if second.spec.judge.model else ""
        raise AissertError(
            f"{first.name} and {second.name} have different judges: {cause}. Judge the older "
            f"run again, with `eval --regrade RUN{pin}`, and compare with that."
        )


def unchecked(sides: Sequence[Side]) -> list[Notice]:
    """A warning for each run whose canary was off."""
    return [
        replace(CANARY_OFF, text=f"The canary was off in {side.name}: the judges were not checked.")
        for side in sides
        if side.spec.is_unchecked
    ]


def paired_items(before: Side, after: Side) -> list[str]:
    old, new = _item_hashes(before, after), _item_hashes(after, before)
    return [item for item, hashed in new.items() if old.get(item) == hashed]


def _item_hashes(side: Side, other: Side) -> dict[str, str]:
    """An item's scripts are a part of it, where both runs recorded them."""
    known = side.spec.scripts.keys() & other.spec.scripts.keys()
    hashes = side.spec.item_hashes.items()
    return {i: digest(own, side.spec.scripts[i]) if i in known else own for i, own in hashes}


def require_common_items(before: Side, after: Side) -> None:
    """Needs no figures, so a run can be refused before it calls a model."""
    if not paired_items(before, after):
        raise AissertError(
            f"{before.name} and {after.name} have no unchanged item in common. "
            "Run both versions of the skill on the same golden set."
        )


def compare(before: Side, after: Side) -> Report:
    require_same_judges(before, after)
    require_common_items(before, after)
    changes = item_changes(_item_hashes(before, after), _item_hashes(after, before))
    unpaired = {item: how for how, items in changes.items() for item in items}
    whole = {i: (before.groups[i], after.groups[i]) for i in paired_items(before, after)}
    pairs = {item: _unshared(pair) for item, pair in whole.items()}
    shared = [output.trial for pair in whole.values() for output in _shared(pair)]
    names = [name for name in RATES if any(measures(name, pair) for pair in pairs.values())]
    # A rate that decides nothing is tested apart, or it would weaken the test of the others.
    idle = [name for name in names if name in NEW_RATES and name not in after.spec.thresholds]
    metrics, gates = _test(list(pairs.values()), [name for name in names if name not in idle])
    metrics |= _test(list(pairs.values()), idle)[0]
    cases = [_case(item, pair, names) for item, pair in pairs.items()]
    lists = _findings(list(pairs.values()), after.spec.iterations)
    lost, invented, gained = lists
    invents = any(gate.name == f"{PRECISION}_p_loss" and not gate.passed for gate in gates)
    both = [[o.trial for pair in whole.values() for o in pair[side]] for side in (0, 1)]
    spent = [spending(trials, side.spec) for trials, side in zip(both, (before, after))]
    return Report(
        kind="compare",
        diffs=tuple(skill_diff(both[0][0], both[1][0])),
        subject=f"{after.name} against {before.name}, on {counted(len(pairs), 'item')}",
        notes=(
            *(_conclusion(name, metrics[f"{name}_delta"]) for name in names if name not in idle),
            *about_models(spent),
        ),
        metrics={**{f"{name}_delta": Metric(None) for name in CORE_RATES}, **metrics},
        gates=tuple(gates),
        cases=(
            *cases,
            *(CaseResult(i, "skipped", {"change": how}, how) for i, how in unpaired.items()),
        ),
        findings=(invented, lost, gained) if invents else lists,
        tables=(
            _table(cases, names, before.name, after.name),
            cost_table((before.name, after.name), spent),
        ),
        warnings=tuple(_warnings(before, after, list(pairs.values()), unpaired, len(shared))),
        hashes={"a": before.spec.hashes, "b": after.spec.hashes},
        model_id=after.spec.model_id or None,
        details={
            "comparison": {
                "a": before.name,
                "b": after.name,
                "paired": len(pairs),
                "a_trial": dict(zip("ab", spent)),
                **changes,
                "unchanged": [{"item": t.item.id, "iteration": t.iteration} for t in shared],
                **{
                    key: [{"item": r.case, "text": r.text, "note": r.note} for r in found.rows]
                    for key, found in zip(
                        ("facts_lost", "new_unsupported_claims", "facts_gained"), lists
                    )
                },
            }
        },
    )


def with_comparison(report: Report, comparison: Report) -> Report:
    """A run's report, with the comparison's figures and gates beside its own."""
    return replace(
        report,
        notes=(*report.notes, f"Compared: {comparison.subject}.", *comparison.notes),
        metrics={**report.metrics, **comparison.metrics},
        gates=(*report.gates, *comparison.gates),
        findings=(*comparison.findings, *report.findings),
        tables=(*comparison.tables, *report.tables),
        diffs=comparison.diffs,
        warnings=(*report.warnings, *comparison.warnings),
        details={**report.details, **comparison.details},
    )


def _shared(pair: Pair) -> list[ScoredTrial]:
    """The later run's trials that the earlier one holds too, as after `--reuse`."""
    earlier = {output.trial.identity for output in pair[0]}
    return [output for output in pair[1] if output.trial.identity in earlier]


def _unshared(pair: Pair) -> Pair:
    """A shared trial is no evidence either way. An item with no others is paired with itself."""
    shared = {output.trial.identity for output in _shared(pair)}
    old, new = ([o for o in group if o.trial.identity not in shared] for group in pair)
    return (old, new) if old and new else (pair[1], pair[1])


def _is_unchanged(pair: Pair) -> bool:
    return pair[0] is pair[1]


def _test(pairs: Sequence[Pair], names: Sequence[str]) -> tuple[dict[str, Metric], list[Gate]]:
    found = differences(pairs, [RATES[name] for name in names])
    gates = apply(LOSSES, {}, {name: change.p_loss for name, change in found.items()})
    return {f"{name}_delta": change.metric for name, change in found.items()}, gates


def _conclusion(name: str, metric: Metric) -> str:
    details, gain = metric.details, sign(RATES[name]) * (metric.value or 0)
    if details["p_loss"] <= ALPHA + 1e-12:
        outcome = "a significant loss"
    elif min(sign(RATES[name]) * end for end in details["on_these_items"]) > 0:
        outcome = "a significant gain"
    else:
        outcome = "within the noise" if gain else "no change"
    return f"{name} {figure(details['a'])} -> {figure(details['b'])}: {outcome}."


def _case(item: str, pair: Pair, names: Sequence[str]) -> CaseResult:
    deltas = {name: delta(RATES[name], pair) for name in names if measures(name, pair)}
    fell = [f"{name} {signed(by)}" for name, by in deltas.items() if sign(RATES[name]) * by < 0]
    details = {f"{name}_delta": change for name, change in deltas.items()}
    if _is_unchanged(pair):
        return CaseResult(item, "pass", {**details, "change": "unchanged"}, "unchanged")
    return CaseResult(item, "fail" if fell else "pass", details, "; ".join(fell))


def _table(cases: Sequence[CaseResult], names: Sequence[str], before: str, after: str) -> Table:
    rows = tuple(
        (case.id, *(signed(case.details.get(f"{name}_delta")) for name in names))
        for case in sorted(cases, key=lambda case: case.status == "pass")
    )
    return Table(f"Change by item: {after} minus {before}", ("item", *names), rows)


def _findings(pairs: Sequence[Pair], iterations: int) -> tuple[Findings, ...]:
    moves = []
    for pair in pairs:
        for name in (n for n in listings() if n != PRECISION and measures(n, pair)):
            for index, fact in enumerate(pair[1][0].verdicts(name)):
                wanted = not RATES[name].is_ceiling
                verdicts = [[output.verdicts(name)[index] for output in group] for group in pair]
                old, new = (sum(r.yes == wanted and not r.flaw for r in side) for side in verdicts)
                word = listings()[name].words[not wanted]
                note = f"{word} in {old} of {len(pair[0])}, now in {new} of {len(pair[1])}"
                change = Fraction(new, len(pair[1])) - Fraction(old, len(pair[0]))
                moves.append((change, Finding(pair[1][0].trial.item.id, label(name, fact), note)))
    before, after = ([output for pair in pairs for output in pair[side]] for side in (0, 1))
    moves.sort(key=lambda move: -abs(move[0]))
    return (
        Findings(LOST, tuple(row for change, row in moves if change < 0)),
        Findings(INVENTED, new_bad_claims(before, after, iterations)),
        Findings("Facts gained", tuple(row for change, row in moves if change > 0), is_gain=True),
    )


def _warnings(
    before: Side, after: Side, pairs: Sequence[Pair], unpaired: dict[str, str], shared: int
) -> list[Notice]:
    warnings = []
    sizes = [(len(pair[0]), len(pair[1])) for pair in pairs if not _is_unchanged(pair)]
    if sizes and permutation.smallest_p(sizes) > ALPHA + 1e-12:
        warnings.append(_TOO_FEW)
    if shared:
        rest = "" if sizes else " Nothing else is left to compare, so this comparison cannot fail."
        text = (
            f"Unchanged, and left out of the test: {counted(shared, 'trial')} that both runs hold."
        )
        warnings.append(Notice("shared_trials", text + rest))
    if unpaired:
        listed = brief([f"{item} {how}" for item, how in unpaired.items()])
        warnings.append(Notice("not_compared", f"Not compared: {listed}."))
    if before.spec is not after.spec:
        warnings += unchecked((before, after))
    if judges_may_differ(before, after):
        warnings.append(_OTHER_JUDGES)
    return warnings
