"""The options that replace a suite's own thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ..core.request import PRECISION, RECALL
from ..formats import arguments
from ..grading.metrics import GOLDEN, RATES, SHORT_KEYS
from ..suites.golden.spec import Spec

_BY_KEY = {spec.gate_key: name for name, spec in GOLDEN.items()} | SHORT_KEYS


@dataclass(frozen=True)
class GateOptions:
    """`gate` has any other thresholds, by their keys in a manifest."""

    min_precision: Fraction | None = None
    min_recall: Fraction | None = None
    gate: Mapping[str, Fraction] = field(default_factory=dict)
    gate_on: str | None = None

    @property
    def thresholds(self) -> dict[str, Fraction]:
        """By the names of their metrics."""
        given = {_BY_KEY[key]: value for key, value in self.gate.items()}
        core = {PRECISION: self.min_precision, RECALL: self.min_recall}
        return given | {name: value for name, value in core.items() if value is not None}

    def gated(self, spec: Spec) -> Spec:
        thresholds = {**spec.thresholds, **self.thresholds}
        spec = replace(
            spec, default_gates=tuple(sorted({*spec.default_gates} - {*self.thresholds}))
        )
        return replace(spec, thresholds=thresholds, gate_on=self.gate_on or spec.gate_on)


def threshold(key: str, value: object) -> Fraction:
    """Raises a ValueError for a key that is no gate's, or a value that does not fit it."""
    if key not in _BY_KEY:
        raise ValueError(f'"{key}" is not one of {", ".join(_BY_KEY)}')
    return arguments.ratio(value) if _BY_KEY[key] in RATES else arguments.amount(value)
