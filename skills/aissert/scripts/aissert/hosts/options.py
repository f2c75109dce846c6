"""The options that say which models answer a run's requests."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

AUTO = "auto"


@dataclass(frozen=True)
class ModelOptions:
    """Each field is the flag of the same name. Prices are in dollars for a million tokens."""

    backend: str = AUTO
    command: str | None = None
    base_url: str | None = None
    max_tokens: int | None = None
    judge_backend: str | None = None
    judge_base_url: str | None = None
    model: str | None = None
    judge_model: str | None = None
    model_id: str | None = None
    fallback: str | None = None
    dry_run: bool = False
    max_cost: Fraction | None = None
    input_price: Fraction | None = None
    output_price: Fraction | None = None
