"""The one place where figures meet thresholds, and a report becomes a verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..core.report import Gate, Report

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2, "waiting": 3}


@dataclass(frozen=True)
class Range:
    """An exact figure with its unverified facts counted each way; without any, low == high."""

    low: Fraction
    high: Fraction


def mean(ranges: Sequence[Range]) -> Range | None:
    if not ranges:
        return None
    low = sum((entry.low for entry in ranges), Fraction())
    high = sum((entry.high for entry in ranges), Fraction())
    return Range(low / len(ranges), high / len(ranges))


def at_least(name: str, threshold: Fraction, measured: Range | None) -> Gate:
    """A gate with nothing to measure does not pass."""
    if measured is None:
        return Gate(name, threshold, None, passed=False, could_pass=False)
    return Gate(
        name, threshold, measured.low, measured.low >= threshold, measured.high >= threshold
    )


def at_most(name: str, threshold: Fraction, measured: Range | None) -> Gate:
    if measured is None:
        return Gate(name, threshold, None, passed=False, could_pass=False, is_ceiling=True)
    passed, could_pass = measured.high <= threshold, measured.low <= threshold
    return Gate(name, threshold, measured.high, passed, could_pass, is_ceiling=True)


def exactly(value: Fraction | None) -> Range | None:
    return None if value is None else Range(value, value)


def undecided(gates: Sequence[Gate]) -> bool:
    """Whether the verdict turns on how the unverified facts are counted."""
    return all(gate.could_pass for gate in gates) and not all(gate.passed for gate in gates)


def verdict(report: Report) -> str:
    if report.waiting:
        return "waiting"
    if report.errors:
        return "error"
    return "pass" if all(gate.passed for gate in report.gates) else "fail"
