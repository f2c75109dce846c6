"""Every figure of an eval that can be gated, and the manifest key that gates it."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Gated:
    """`default` applies wherever there is something to measure."""

    key: str
    is_ceiling: bool = False
    default: Fraction | None = None


CRITERIA, CHECKS = "criteria_rate", "check_rate"
REQUIRED, FORBIDDEN = "required_rate", "forbidden_rate"
SUCCESS, FALSE_COMPLETION = "task_success_rate", "false_completion_rate"

RATES = {
    "precision": Gated("min_supported_to_total_output_facts_ratio"),
    "recall": Gated("min_covered_to_total_reference_facts_ratio"),
    REQUIRED: Gated("min_required_rate", default=Fraction(1)),
    FORBIDDEN: Gated("max_forbidden_rate", is_ceiling=True, default=Fraction(0)),
    CRITERIA: Gated("min_criteria_rate", default=Fraction(1)),
    CHECKS: Gated("min_check_rate", default=Fraction(1)),
    SUCCESS: Gated("min_task_success_rate", default=Fraction(1)),
    FALSE_COMPLETION: Gated("max_false_completion_rate", is_ceiling=True, default=Fraction(0)),
}
CORE_RATES = ("precision", "recall")

COSTS = {
    f"{side}_{figure}": Gated(f"max_{side}_{figure}", is_ceiling=True)
    for side in ("target", "judges")
    for figure in ("tokens", "cost_usd", "p50_seconds", "p95_seconds")
}
GATED = {**RATES, **COSTS}
