"""What is known of a figure before it is measured."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

HIGHER, LOWER = "higher", "lower"


@dataclass(frozen=True)
class MetricSpec:
    """`direction` says which way is better, and `gate_key` is the setting that gates it.

    `default` is the threshold wherever there is something to measure and no setting. `grader`
    names the module in `grading/` that measures a rate of a golden set. A `strict` gate fails
    at its threshold.
    """

    name: str
    direction: str
    gate_key: str = ""
    default: Fraction | None = None
    grader: str = ""
    strict: bool = False

    @property
    def is_ceiling(self) -> bool:
        return self.direction == LOWER
