"""What a run's calls have used, the refused and failed ones included."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..core.errors import AissertError
from ..core.request import ORACLE, SUPPLIED, TARGET, Usage
from ..stats.noise import percentile
from .exchange import ACCEPTED, Call, Exchange


@dataclass(frozen=True)
class Prices:
    """USD for a million tokens."""

    input: float
    output: float


def prices_from(input_price: Fraction | None, output_price: Fraction | None) -> Prices | None:
    if input_price is None and output_price is None:
        return None
    if input_price is None or output_price is None:
        raise AissertError("--input-price and --output-price go together. Give both; 0 is fine.")
    return Prices(float(input_price), float(output_price))


def model_calls(exchanges: Iterable[Exchange]) -> list[Call]:
    """Every attempt at these exchanges that went to a model."""
    return [
        call
        for exchange in exchanges
        if exchange.slot.role != ORACLE and exchange.request.model.backend != SUPPLIED
        for call in exchange.attempts
    ]


def cost_of(usage: Usage, prices: Prices | None) -> float | None:
    """By the user's prices, or else by the host's own figure."""
    if prices and usage.input_tokens is not None and usage.output_tokens is not None:
        return (usage.input_tokens * prices.input + usage.output_tokens * prices.output) / 1e6
    return usage.cost_usd


def usage_of(calls: Sequence[Call], prices: Prices | None = None) -> dict[str, Any]:
    return {
        **_totals(calls, prices),
        "target": _totals([call for call in calls if call.slot.role == TARGET], prices),
        "judges": _totals([call for call in calls if call.slot.role != TARGET], prices),
    }


def _totals(calls: Sequence[Call], prices: Prices | None) -> dict[str, Any]:
    def total(values: Iterable[float | None]) -> Any:
        """Unknown if any reply came without it."""
        counted = [v for v, call in zip(values, calls) if v is not None or call.text is not None]
        known = [value for value in counted if value is not None]
        if not known or len(known) < len(counted):
            return None
        return (
            round(math.fsum(known), 9) if any(isinstance(v, float) for v in known) else sum(known)
        )

    read = total(call.usage.input_tokens for call in calls)
    written = total(call.usage.output_tokens for call in calls)
    times = [c.seconds for c in calls if c.status == ACCEPTED and c.seconds is not None]
    return {
        "calls": len(calls),
        "reused_calls": sum(bool(call.origin) for call in calls),
        "input_tokens": read,
        "output_tokens": written,
        "tokens": None if read is None or written is None else read + written,
        "cost_usd": total(cost_of(call.usage, prices) for call in calls),
        "p50_seconds": percentile(times, 0.5) if times else None,
        "p95_seconds": percentile(times, 0.95) if times else None,
    }
