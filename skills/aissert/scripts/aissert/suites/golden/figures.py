"""A run's figures, from its scored outputs: metrics with intervals, gates, and cases."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.report import CaseResult, Gate, Metric, Notice, Table
from ...core.request import SUPPLIED
from ...grading.items import Item
from ...grading.metrics import BLANKS, CHECKS, CORE_RATES, COSTS, GOLDEN, RATES, SUCCESS
from ...grading.scores import ScoredTrial
from ...report.gates import Range, apply, best_case, exactly, mean, worst_case
from ...report.numbers import figure, gate_figures
from ...stats.intervals import Cluster, interval, items_needed
from ...stats.noise import rerun_reach
from .spec import Spec

# Each item's outputs, in the order of their iterations.
Groups = Mapping[str, Sequence[ScoredTrial]]


@dataclass(frozen=True)
class Figures:
    metrics: dict[str, Metric]
    gates: list[Gate]
    warnings: list[Notice]


def thresholds_in_force(spec: Spec) -> dict[str, Fraction]:
    defaults = {name: RATES[name].default for name in spec.measured}
    chosen = {name: spec.thresholds.get(name, defaults.get(name)) for name in GOLDEN}
    idle = _for_other_items(spec)
    return {name: value for name, value in chosen.items() if value is not None and name not in idle}


def _for_other_items(spec: Spec) -> list[str]:
    """The gated rates that only items outside this part of the set could measure."""
    return [name for name in unmeasured(spec) if spec.is_part and name in spec.thresholds]


def unmeasured(spec: Spec) -> list[str]:
    return [name for name in RATES if name not in spec.measured]


def run_figures(spec: Spec, groups: Groups, usage: Mapping[str, Any]) -> Figures:
    """With no groups every figure is unknown, and no gate passes."""
    thresholds, figures = thresholds_in_force(spec), Figures({}, [], [])
    for name in RATES:
        if name in thresholds or name in CORE_RATES or _having(name, groups):
            _add_rate(figures, name, thresholds.get(name), groups, spec)
    if tasks := _having(SUCCESS, groups):
        figures.metrics["pass_k"] = pass_k([[bool(o.rates[SUCCESS].low) for o in g] for g in tasks])
    figures.metrics["verbosity"] = Metric(
        _verbosity(groups), details={"unit": "facts stated per reference fact"}
    )
    for name in (name for name in COSTS if name in thresholds):
        side, _, key = name.partition("_")
        value = Fraction(str(usage[side][key])) if groups and usage[side][key] is not None else None
        figures.metrics[name] = Metric(value)
        figures.gates.append(_gate(name, thresholds[name], exactly(value)))
    if blanks := sum(output.is_idle for group in groups.values() for output in group):
        figures.metrics.update(dict.fromkeys(BLANKS, Metric(Fraction(blanks))))
        figures.gates.extend(apply(BLANKS, {}, dict.fromkeys(BLANKS, exactly(blanks))))
    figures.warnings.extend(
        Notice(
            "nothing_to_measure",
            f"{gate.name} has nothing to measure, so its gate cannot pass. Remove "
            f'"{GOLDEN[gate.name].gate_key}" from the manifest, or supply what it measures.',
        )
        for gate in figures.gates
        if groups and gate.value is None
    )
    figures.warnings.extend(
        Notice("not_gated", f"{name} is not gated, since none of the chosen items measures it.")
        for name in _for_other_items(spec)
    )
    return figures


def _add_rate(
    figures: Figures, name: str, threshold: Fraction | None, groups: Groups, spec: Spec
) -> None:
    measured, ceiling = _rate(name, groups), RATES[name].is_ceiling
    if measured is None:
        figures.metrics[name] = Metric(None, details={"spread": None})
        figures.gates.extend([] if threshold is None else [_gate(name, threshold, None)])
        return
    clusters = _clusters(name, groups, at_best=False)
    low, high = interval(clusters)
    details: dict[str, Any] = {"spread": _spread(name, groups)}
    if threshold is not None:
        # No interval ends at exactly 0 or 1, so an absolute gate stays on what was seen.
        if spec.gate_on == "lower-bound" and (name in CORE_RATES or 0 < threshold < 1):
            hoped = interval(_clusters(name, groups, at_best=True))
            ends = sorted(Fraction(str(bounds[ceiling])) for bounds in ((low, high), hoped))
            figures.gates.append(_gate(name, threshold, Range(*ends)))
        else:
            figures.gates.append(_gate(name, threshold, measured))
        details["too_close_to_call"] = low < threshold < high
        if details["too_close_to_call"]:
            details["items_needed"] = items_needed(clusters, float(threshold))
        is_supplied = spec.target.backend == SUPPLIED
        gated = figures.gates[-1].value
        reach = 0 if is_supplied and name == CHECKS else _rerun_reach(name, groups)
        details["rerun_could_differ"] = gated is not None and abs(gated - threshold) < reach
        if details["rerun_could_differ"]:
            value, line = gate_figures(figures.gates[-1])
            text = (
                f"{name} is too close to call: it is {value} against a gate of {line}, and the "
                f"same run again could move it by {figure(reach)}. "
                + ("Give more outputs of each item." if is_supplied else "Raise --iterations.")
            )
            figures.warnings.append(Notice("too_close", text))
    figures.metrics[name] = Metric(shown_end(name, measured), low, high, details)


def _rerun_reach(name: str, groups: Groups) -> float:
    items = [
        ([float(shown_end(name, o.rates[name])) for o in group], group[0].grades[name].size)
        for group in _having(name, groups)
    ]
    return rerun_reach(items)


def pass_k(tasks: Sequence[Sequence[bool]]) -> Metric:
    """The chance that k tries of a task all succeed; its value is for k = all the iterations."""
    tries = len(tasks[0])
    by_k = [
        statistics.mean(Fraction(math.comb(sum(task), k), math.comb(tries, k)) for task in tasks)
        for k in range(1, tries + 1)
    ]
    details = {"k": tries, "by_k": by_k, "unit": f"tasks that succeeded in all {tries} iterations"}
    return Metric(by_k[-1], *interval([Cluster(all(task), 1) for task in tasks]), details)


def shown_end(name: str, measured: Range, at_best: bool = False) -> Fraction:
    """The end of the range that is worse for the skill or, if `at_best`, better."""
    return (best_case if at_best else worst_case)(RATES[name], measured)


def _gate(name: str, threshold: Fraction, measured: Range | None) -> Gate:
    return apply(GOLDEN, {name: threshold}, {name: measured})[0]


def _having(name: str, groups: Groups) -> list[Sequence[ScoredTrial]]:
    """Of each item, the outputs that gave a figure for that rate."""
    having = ([output for output in group if name in output.rates] for group in groups.values())
    return [group for group in having if group]


def _rate(name: str, groups: Groups) -> Range | None:
    """The mean over items of each item's mean."""
    by_item = (mean([output.rates[name] for output in group]) for group in _having(name, groups))
    return mean([measured for measured in by_item if measured])


def _value(name: str, groups: Groups) -> Fraction | None:
    measured = _rate(name, groups)
    return shown_end(name, measured) if measured else None


def _clusters(name: str, groups: Groups, at_best: bool) -> list[Cluster]:
    return [
        Cluster(
            statistics.fmean(shown_end(name, output.rates[name], at_best) for output in group),
            statistics.fmean(output.grades[name].size for output in group),
        )
        for group in _having(name, groups)
    ]


def _spread(name: str, groups: Groups) -> dict[str, Any]:
    measured = (
        [shown_end(name, output.rates[name]) for output in outputs if name in output.rates]
        for outputs in zip(*groups.values())
    )
    by_iteration = [statistics.mean(values) for values in measured if values]
    return {
        "min": min(by_iteration),
        "max": max(by_iteration),
        "stdev": round(statistics.stdev(by_iteration), 12) if len(by_iteration) > 1 else None,
        "by_iteration": by_iteration,
    }


def _verbosity(groups: Groups) -> Fraction | None:
    values = [output.verbosity for group in _having("recall", groups) for output in group]
    return sum(values, Fraction()) / len(values) if values else None


def item_case(
    item: Item, outputs: Sequence[ScoredTrial], thresholds: Mapping[str, Fraction]
) -> CaseResult:
    """An item with all its outputs, held to the run's thresholds."""
    groups, names = {item.id: outputs}, [name for name in RATES if name in outputs[0].grades]
    measured = {name: rate for name in names if (rate := _rate(name, groups))}
    gates = [_gate(n, thresholds[n], measured[n]) for n in measured if n in thresholds]
    missed = [
        "{} is {}, and the threshold {}".format(gate.name, *gate_figures(gate))
        for gate in gates
        if not gate.passed
    ]
    missed += [f"output #{output.trial.iteration} is blank" for output in outputs if output.is_idle]
    details = {
        **{name: _value(name, groups) for name in dict.fromkeys((*CORE_RATES, *names))},
        "verbosity": _verbosity(groups),
        **({"tags": item.tags} if item.tags else {}),
        "iterations": [output.to_json() for output in outputs],
    }
    return CaseResult(item.id, "fail" if missed else "pass", details, "; ".join(missed))


def item_table(cases: Sequence[CaseResult]) -> Table:
    """The items that did not pass come first."""
    names = [name for name in RATES if any(case.details.get(name) is not None for case in cases)]

    def cell(case: CaseResult, name: str) -> str:
        values = {output.get(name) for output in case.details.get("iterations", ())} - {None}
        spread = f" ({figure(min(values))} to {figure(max(values))})" if len(values) > 1 else ""
        return figure(case.details.get(name)) + spread

    rows = tuple(
        (c.id, c.status, *(cell(c, name) for name in names), figure(c.details.get("verbosity")))
        for c in sorted(cases, key=lambda case: case.status == "pass")
    )
    return Table("Items", ("item", "status", *names, "verbosity"), rows if names else ())


def by_tag(groups: Groups) -> tuple[dict[str, Any], Table]:
    tagged: dict[str, dict[str, Sequence[ScoredTrial]]] = defaultdict(dict)
    for item_id, group in groups.items():
        for tag in group[0].trial.item.tags:
            tagged[tag][item_id] = group
    names = [name for name in RATES if _having(name, groups)]
    figures: dict[str, Any] = {}
    rows = []
    for tag, some in sorted(tagged.items()):
        figures[tag], cells = {"items": len(some)}, []
        for name in names:
            value = _value(name, some)
            low, high = (None, None) if value is None else interval(_clusters(name, some, False))
            figures[tag][name] = {"value": value, "low": low, "high": high}
            cells.append(
                "n/a" if value is None else f"{figure(value)} [{figure(low)}, {figure(high)}]"
            )
        rows.append((tag, str(len(some)), *cells))
    return figures, Table("Tags", ("tag", "items", *names), tuple(rows))
