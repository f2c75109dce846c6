"""Reads the thresholds in a golden set's manifest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction

from ...formats.fields import Fields
from ...grading.grader import GRADERS, rates_of
from ...grading.items import Item
from ...grading.metrics import CORE_RATES, COSTS, GOLDEN, RATES, SHORT_KEYS


def read_thresholds(defaults: Fields) -> dict[str, Fraction]:
    """By the names of their metrics."""
    thresholds = {}
    for name, gated in GOLDEN.items():
        read = defaults.amount if name in COSTS else defaults.ratio
        if (value := read(gated.gate_key)) is not None:
            thresholds[name] = value
    for key, name in SHORT_KEYS.items():
        value = defaults.ratio(key)
        if value is not None and thresholds.setdefault(name, value) != value:
            defaults.fail(key, f'differs from "{GOLDEN[name].gate_key}", its other name. Keep one.')
    defaults.warn_of_unknown_keys()
    return thresholds


def with_core_gates(
    defaults: Fields, items: Sequence[Item], fallbacks: Mapping[str, Fraction]
) -> dict[str, Fraction]:
    """Before schema 7, a set with reference facts must gate both precision and recall."""
    needed = CORE_RATES if any(item.facts for item in items) else ()
    for key in (GOLDEN[name].gate_key for name in needed if name not in fallbacks):
        if not defaults.has(key):
            defaults.ratio(key, required=True)
    return {n: fallbacks[n] for n in needed if n in fallbacks} | read_thresholds(defaults)


def with_some_gate(
    defaults: Fields, items: Sequence[Item], fallbacks: Mapping[str, Fraction]
) -> dict[str, Fraction]:
    """From schema 7, any gate will do, but a set with none could never fail."""
    thresholds = read_thresholds(defaults)
    measured = {name for item in items for name in rates_of(item, GRADERS)}
    if thresholds or any(RATES[name].default is not None for name in measured):
        return thresholds
    if measured and not fallbacks and not defaults.diagnostics.errors:
        defaults.fail(
            "",
            "gates nothing, so the set could never fail. Add a gate, such as "
            '"max_contradiction_rate": 0 or "min_precision": 0.8.',
        )
    return dict(fallbacks)


def about_defaults(names: Sequence[str], thresholds: Mapping[str, Fraction]) -> list[str]:
    """A note on each of the `thresholds` that nobody chose."""
    return [
        f"{GOLDEN[name].gate_key} is {float(value):g}, the default for a skill's own cases. "
        'Set another under "skills" in aissert.json.'
        for name, value in thresholds.items()
        if name in names
    ]
