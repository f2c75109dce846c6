"""Compares two runs, item by item."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ...checks.quotes import fold
from ...core.errors import AissertError
from ...core.report import CaseResult, Finding, Findings, Gate, Metric, Notice, Report, Table
from ...grading.metrics import ALPHA, CORE_RATES, LOSSES, RATES
from ...grading.replies import brief
from ...report.gates import Range, apply
from ...report.numbers import counted, figure, p_value, signed
from ...stats import permutation
from ...stats.student import quantile
from ..canary.report import CANARY_OFF
from .figures import Groups, shown_end
from .findings import unsupported_claims
from .outputs import LISTS, ScoredTrial
from .spec import Spec
from .staleness import item_changes

_TOO_FEW = Notice(
    "few_data",
    "The data are too few to detect any change, however large, so this comparison "
    "cannot fail. Run more iterations or more items.",
)
_OTHER_JUDGES = Notice(
    "other_judges", "The judges were reached in different ways, and may be different models."
)
Pair = tuple[Sequence[ScoredTrial], Sequence[ScoredTrial]]


@dataclass(frozen=True)
class Side:
    """One run of a comparison. `groups` is empty unless the run's figures can be trusted."""

    name: str
    spec: Spec
    groups: Groups
    judge_models: tuple[str, ...]

    @property
    def item_hashes(self) -> dict[str, str]:
        return {item.id: self.spec.hashes["items"][item.id] for item in self.spec.items}


def require_same_judges(first: Side, second: Side) -> None:
    """A difference between judges would be read as a difference between skills."""
    sides, cause = (first, second), None
    known = [side.judge_models for side in sides]
    if not all(known):
        known = [(side.spec.judge.model,) if side.spec.judge.model else () for side in sides]
    if first.spec.hashes["prompts"] != second.spec.hashes["prompts"]:
        cause = "their prompts differ"
    elif all(known) and known[0] != known[1]:
        cause = f"their models differ ({known[0][-1]} and {known[1][-1]})"
    if cause:
        raise AissertError(
            f"{first.name} and {second.name} have different judges: {cause}. Judge the older "
            "outputs again, with `eval --outputs RUN/outputs`, and compare with that run."
        )


def unchecked(sides: Sequence[Side]) -> list[Notice]:
    """A warning for each run whose canary was off."""
    return [
        replace(CANARY_OFF, text=f"The canary was off in {side.name}: the judges were not checked.")
        for side in sides
        if side.spec.canary is None
    ]


def paired_items(before: Side, after: Side) -> list[str]:
    old = before.item_hashes
    return [item for item, hashed in after.item_hashes.items() if old.get(item) == hashed]


def require_comparable(before: Side, after: Side) -> None:
    """Needs no figures, so a run can be refused before it calls a model."""
    require_same_judges(before, after)
    if not paired_items(before, after):
        raise AissertError(
            f"{before.name} and {after.name} have no unchanged item in common. "
            "Run both versions of the skill on the same golden set."
        )


def compare(before: Side, after: Side) -> Report:
    require_comparable(before, after)
    changes = item_changes(before.item_hashes, after.item_hashes)
    unpaired = {item: how for how, items in changes.items() for item in items}
    pairs = {i: (before.groups[i], after.groups[i]) for i in paired_items(before, after)}
    names = [name for name in RATES if any(name in new[0].rates for _, new in pairs.values())]
    metrics, gates = _test(list(pairs.values()), names)
    cases = [_case(item, pair, names) for item, pair in pairs.items()]
    lists = _findings(list(pairs.values()), after.spec.iterations)
    return Report(
        kind="compare",
        subject=f"{after.name} against {before.name}, on {counted(len(pairs), 'item')}",
        notes=tuple(_conclusion(name, metrics[f"{name}_delta"]) for name in names),
        metrics={**{f"{name}_delta": Metric(None) for name in CORE_RATES}, **metrics},
        gates=tuple(gates),
        cases=(
            *cases,
            *(CaseResult(i, "skipped", {"change": how}, how) for i, how in unpaired.items()),
        ),
        findings=lists,
        tables=(_table(cases, names, before.name, after.name),),
        warnings=tuple(_warnings(before, after, list(pairs.values()), unpaired)),
        hashes={"a": before.spec.hashes, "b": after.spec.hashes},
        model_id=after.spec.model_id or None,
        details={
            "comparison": {
                "a": before.name,
                "b": after.name,
                "paired": len(pairs),
                **changes,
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
        warnings=(*report.warnings, *comparison.warnings),
        details={**report.details, **comparison.details},
    )


def _sign(name: str) -> int:
    return -1 if RATES[name].is_ceiling else 1


def _vectors(
    group: Sequence[ScoredTrial], names: Sequence[str], best_case: bool
) -> list[tuple[float, ...]]:
    return [
        tuple(
            _sign(name) * float(shown_end(name, output.rates[name], best_case))
            if name in output.rates
            else 0.0
            for name in names
        )
        for output in group
    ]


def _mean(name: str, group: Sequence[ScoredTrial]) -> Fraction:
    return sum((shown_end(name, output.rates[name]) for output in group), Fraction()) / len(group)


def _delta(name: str, pair: Pair) -> Fraction:
    return _mean(name, pair[1]) - _mean(name, pair[0])


def _test(pairs: Sequence[Pair], names: Sequence[str]) -> tuple[dict[str, Metric], list[Gate]]:
    def within(old_best_case: bool, new_best_case: bool) -> list[permutation.Significance]:
        return permutation.within_items(
            [
                (_vectors(a, names, old_best_case), _vectors(b, names, new_best_case))
                for a, b in pairs
            ]
        )

    shown = worst = best = within(False, False)
    if any(output.unverified for pair in pairs for group in pair for output in group):
        worst, best = within(True, False), within(False, True)
    metrics, gates = {}, []
    for index, name in enumerate(names):
        having = [pair for pair in pairs if name in pair[1][0].rates]
        deltas = [_delta(name, pair) for pair in having]
        value = sum(deltas, Fraction()) / len(deltas)
        reach = 1.96 * shown[index].spread / len(deltas)
        if len(deltas) > 1:
            error = statistics.stdev(map(float, deltas)) / math.sqrt(len(deltas))
            reach = max(reach, quantile(0.975, len(deltas) - 1) * error)
        (elsewhere,) = permutation.across_items([(float(delta),) for delta in deltas])
        details: dict[str, Any] = {
            "unit": "the interval allows for other items",
            "p_value": shown[index].p_value,
            "p_loss": worst[index].p_loss,
            "sign_flip_p_value": elsewhere.p_value,
            "a": sum((_mean(name, old) for old, _ in having), Fraction()) / len(having),
            "b": sum((_mean(name, new) for _, new in having), Fraction()) / len(having),
        }
        low, high = (round(min(max(value + end, -1.0), 1.0), 6) for end in (-reach, reach))
        metrics[f"{name}_delta"] = Metric(value, low, high, details)
        chances = [Fraction(str(round(test[index].p_loss, 12))) for test in (worst, best)]
        gates += apply(LOSSES, {}, {name: Range(chances[0], max(chances))})
    return metrics, gates


def _conclusion(name: str, metric: Metric) -> str:
    details, gain = metric.details, _sign(name) * (metric.value or 0)
    if details["p_loss"] <= ALPHA + 1e-12:
        outcome = "a significant loss"
    elif gain > 0 and details["p_value"] <= ALPHA:
        outcome = "a significant gain"
    else:
        outcome = "within the noise" if gain else "no change"
    return (
        f"{name} {figure(details['a'])} -> {figure(details['b'])}: {outcome} "
        f"(on this set, p = {p_value(details['p_value'])}; "
        f"on other items, p = {p_value(details['sign_flip_p_value'])})."
    )


def _case(item: str, pair: Pair, names: Sequence[str]) -> CaseResult:
    deltas = {name: _delta(name, pair) for name in names if name in pair[1][0].rates}
    fell = [f"{name} {signed(delta)}" for name, delta in deltas.items() if _sign(name) * delta < 0]
    details = {f"{name}_delta": delta for name, delta in deltas.items()}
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
        for name in LISTS:
            for index, fact in enumerate(pair[1][0].rulings[name]):
                wanted = not RATES[name].is_ceiling
                rulings = [[output.rulings[name][index] for output in group] for group in pair]
                old, new = (sum(r.yes == wanted and not r.flaw for r in side) for side in rulings)
                word = LISTS[name][1][not wanted]
                note = f"{word} in {old} of {len(pair[0])}, now in {new} of {len(pair[1])}"
                change = Fraction(new, len(pair[1])) - Fraction(old, len(pair[0]))
                moves.append((change, Finding(pair[1][0].trial.item.id, fact.text, note)))
    known = unsupported_claims([output for old, _ in pairs for output in old], iterations)
    seen = {(row.case, fold(row.text)) for row in known.rows}
    now = unsupported_claims([output for _, new in pairs for output in new], iterations)
    moves.sort(key=lambda move: -abs(move[0]))
    return (
        Findings("Facts lost", tuple(row for change, row in moves if change < 0)),
        Findings(
            "New unsupported claims",
            tuple(r for r in now.rows if (r.case, fold(r.text)) not in seen),
        ),
        Findings("Facts gained", tuple(row for change, row in moves if change > 0)),
    )


def _warnings(
    before: Side, after: Side, pairs: Sequence[Pair], unpaired: dict[str, str]
) -> list[Notice]:
    warnings = []
    if permutation.smallest_p([(len(old), len(new)) for old, new in pairs]) > ALPHA + 1e-12:
        warnings.append(_TOO_FEW)
    if unpaired:
        listed = brief([f"{item} {how}" for item, how in unpaired.items()])
        warnings.append(Notice("not_compared", f"Not compared: {listed}."))
    if before.spec is not after.spec:
        warnings += unchecked((before, after))
    if not (before.judge_models and after.judge_models) and before.spec.judge != after.spec.judge:
        warnings.append(_OTHER_JUDGES)
    return warnings
