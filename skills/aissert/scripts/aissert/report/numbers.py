"""Numbers as people read them."""

from __future__ import annotations

from fractions import Fraction

from ..core.report import Gate

_MOST_PLACES = 6


def figure(value: Fraction | float | None, places: int = 2) -> str:
    """An exact share that falls short of 1 never reads as 1.00."""
    if value is None:
        return "n/a"
    is_a_share = isinstance(value, Fraction) and value < 1
    while is_a_share and float(f"{float(value):.{places}f}") == 1 and places < _MOST_PLACES:
        places += 1
    return f"{float(value):.{places}f}"


def signed(value: Fraction | float | None) -> str:
    if not value:
        return figure(value)
    return f"{float(value):+.{2 if abs(float(value)) >= 0.005 else 3}f}"


def p_value(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else f"{value:.1g}"


def gate_figures(gate: Gate) -> tuple[str, str]:
    """The value and the threshold, with enough digits that unequal ones look unequal."""
    whole = gate.threshold > 1 and all(
        x is None or x == int(x) for x in (gate.value, gate.threshold)
    )
    for places in range(0 if whole else 2, 16):
        value, threshold = figure(gate.value, places), figure(gate.threshold, places)
        vanishes = bool(gate.value) and float(value) == 0 and places < _MOST_PLACES
        if (value != threshold or gate.value == gate.threshold) and not vanishes:
            break
    return value, threshold


def distinct(*values: Fraction | float) -> list[str]:
    """The values as text, with enough digits that unequal ones look unequal."""
    for places in range(2, 16):
        shown = [figure(value, places) for value in values]
        if len(set(shown)) == len(set(values)):
            break
    return shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
