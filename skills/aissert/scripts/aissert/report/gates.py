"""The one place where figures meet thresholds, and a report becomes a verdict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..core.metric import MetricSpec
from ..core.report import Gate, Report

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2, "waiting": 3}


@dataclass(frozen=True)
class Range:
    """A figure's lowest and highest value, as its unverified facts count against it or for it."""

    low: Fraction
    high: Fraction


def mean(ranges: Sequence[Range]) -> Range | None:
    if not ranges:
        return None
    if ranges.count(ranges[0]) == len(ranges):  # as is usual, and adding fractions is slow
        return ranges[0]
    low = sum((entry.low for entry in ranges), Fraction())
    high = sum((entry.high for entry in ranges), Fraction())
    return Range(low / len(ranges), high / len(ranges))


def apply(
    specs: Mapping[str, MetricSpec],
    thresholds: Mapping[str, Fraction],
    measured: Mapping[str, Range | None],
) -> list[Gate]:
    """A gate for each figure in `measured` that has a threshold or a default, in that order.

    A gate looks at the figure's worst case. One with nothing to measure does not pass.
    """
    gates = []
    for name, figure in measured.items():
        spec = specs[name]
        if (threshold := thresholds.get(name, spec.default)) is None:
            continue
        worst, best = (
            (worst_case(spec, figure), best_case(spec, figure)) if figure else (None, None)
        )
        passed, could_pass = (_meets(spec, end, threshold) for end in (worst, best))
        gates.append(
            Gate(spec.name, threshold, worst, passed, could_pass, spec.is_ceiling, spec.strict)
        )
    return gates


def worst_case(spec: MetricSpec, figure: Range) -> Fraction:
    return figure.high if spec.is_ceiling else figure.low


def best_case(spec: MetricSpec, figure: Range) -> Fraction:
    return figure.low if spec.is_ceiling else figure.high


def _meets(spec: MetricSpec, value: Fraction | None, threshold: Fraction) -> bool:
    if value is None:
        return False
    if value == threshold:
        return not spec.strict
    return value < threshold if spec.is_ceiling else value > threshold


def exactly(value: Fraction | float | None) -> Range | None:
    return None if value is None else Range(Fraction(value), Fraction(value))


def undecided(gates: Sequence[Gate]) -> bool:
    """Whether the verdict turns on how the unverified facts are counted."""
    return all(gate.could_pass for gate in gates) and not all(gate.passed for gate in gates)


def verdict(report: Report) -> str:
    if report.waiting:
        return "waiting"
    if report.errors:
        return "error"
    return "pass" if all(gate.passed for gate in report.gates) else "fail"
