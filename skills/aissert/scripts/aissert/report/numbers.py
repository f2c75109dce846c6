"""Numbers as people read them."""

from __future__ import annotations

from fractions import Fraction

from ..core.report import Gate


def figure(value: Fraction | float | None, places: int = 2) -> str:
    return "n/a" if value is None else f"{float(value):.{places}f}"


def gate_figures(gate: Gate) -> tuple[str, str]:
    """The value and the threshold, with enough digits that unequal ones look unequal."""
    for places in range(2, 16):
        value, threshold = figure(gate.value, places), figure(gate.threshold, places)
        if value != threshold or gate.value == gate.threshold:
            break
    return value, threshold


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
