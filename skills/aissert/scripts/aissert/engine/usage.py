"""What a run's calls have used, the refused and failed ones included."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..core.job import TARGET
from .ledger import Call


def usage_of(calls: Sequence[Call]) -> dict[str, Any]:
    return {
        **_totals(calls),
        "target": _totals([call for call in calls if call.slot.role == TARGET]),
        "judges": _totals([call for call in calls if call.slot.role != TARGET]),
    }


def _totals(calls: Sequence[Call]) -> dict[str, Any]:
    def total(name: str) -> float | None:
        """Unknown if any reply came without it."""
        values = [getattr(call.usage, name) for call in calls]
        unknown = any(value is None and call.text is not None for value, call in zip(values, calls))
        known = [value for value in values if value is not None]
        if unknown or not known:
            return None
        return round(math.fsum(known), 6) if name == "cost_usd" else sum(known)

    names = ("input_tokens", "output_tokens", "cost_usd")
    return {"calls": len(calls), **{name: total(name) for name in names}}
