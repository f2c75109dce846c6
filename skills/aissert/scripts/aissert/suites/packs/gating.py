"""Finds the figure that each of gates.yaml's gates is about."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from ...core.report import Gate
from ...grading.metrics import PACK
from ...report import gates
from ...report.gates import exactly
from ...report.numbers import gate_figures
from .figures import PackFigures
from .limits import ACCURACY, ACCURACY_BOUND, COST, ECE, LATENCY, Limit

_PLACES = 12  # the noise of binary fractions lies beyond, so an ECE of 0.1 meets 0.1
_WITHOUT = {
    COST: "the recording gives no token counts. Use a backend that does, or remove the gate",
    LATENCY: "the recording gives no latencies. Use a backend that does, or remove the gate",
    ACCURACY_BOUND: "there is no interval. Give --bootstrap a number above 0",
}


@dataclass(frozen=True)
class GateResult:
    gate: Gate
    detail: str


def apply(limit: Limit, figures: PackFigures) -> GateResult:
    subject, value = _figure(limit, figures)
    if isinstance(value, float):
        value = Fraction(f"{value:.{_PLACES}f}")
    (gate,) = gates.apply(PACK, {limit.key: limit.threshold}, {limit.key: exactly(value)})
    gate = replace(gate, name=limit.name)
    if value is None:
        cause = _WITHOUT.get(limit.key, "the recording holds no answer for it. Record it")
        return GateResult(gate, f"cannot be computed, and so does not pass: {cause}.")
    measured, bound = gate_figures(gate)
    return GateResult(gate, f"{subject} is {measured}, and needs {gate.relation} {bound}")


def _figure(limit: Limit, figures: PackFigures) -> tuple[str, Fraction | float | None]:
    if limit.precision is not None:
        thresholds, goal = figures.thresholds, f"precision {float(limit.precision):g}"
        best = thresholds.widest(thresholds.distinct(), limit.precision)
        if best is None:
            none = Fraction(0) if figures.rows else None
            return f"no threshold reaches {goal}, so coverage", none
        return f"coverage at {goal} (threshold {best:g})", thresholds.at(best).coverage
    tally = figures.questions[limit.question] if limit.question else figures.overall
    interval = tally.accuracy_interval
    measured: dict[str, tuple[str, Fraction | float | None]] = {
        ACCURACY: ("accuracy", tally.accuracy),
        ECE: ("ECE", tally.ece),
        COST: ("cost per case in USD", figures.spending.per_case()),
        LATENCY: ("p95 latency in ms", figures.spending.p95_ms),
        ACCURACY_BOUND: ("the low end of accuracy's interval", interval[0] if interval else None),
    }
    return measured[limit.key]
