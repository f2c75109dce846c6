"""What a run's calls have used, the refused and failed ones included."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.request import TARGET, Usage
from ..stats.noise import percentile
from .ledger import ACCEPTED, Call


@dataclass(frozen=True)
class Prices:
    """USD for a million tokens."""

    input: float
    output: float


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
        "input_tokens": read,
        "output_tokens": written,
        "tokens": None if read is None or written is None else read + written,
        "cost_usd": total(cost_of(call.usage, prices) for call in calls),
        "p50_seconds": percentile(times, 0.5) if times else None,
        "p95_seconds": percentile(times, 0.95) if times else None,
    }
