"""The limits on one start of a run: time, calls and money."""

from __future__ import annotations

import time
from dataclasses import dataclass

from ..core.errors import GOES_ON
from .exchange import Call
from .usage import Prices, cost_of


@dataclass(frozen=True)
class Limits:
    """At a limit no call starts, and those in flight may finish."""

    workers: int
    timeout: float
    pause_after: float | None = None
    max_calls: int | None = None
    max_cost: float | None = None
    prices: Prices | None = None
    rpm: float | None = None


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._start = time.monotonic()
        self._started = self._ended = 0
        self._cost: float | None = 0.0

    def starting(self) -> None:
        self._started += 1

    def refund(self) -> None:
        """The job was put off, so no call was made."""
        self._started -= 1

    def charge(self, call: Call, prices: Prices | None) -> None:
        self._ended += 1
        cost = cost_of(call.usage, prices)
        if self._cost is not None and (cost is not None or call.text is not None):
            self._cost = None if cost is None else self._cost + cost

    def spent(self) -> str | None:
        """Why no further call may start, if none may."""
        limits = self._limits
        if limits.max_calls is not None and self._started >= limits.max_calls:
            return f"Stopped at --max-calls {limits.max_calls}; {GOES_ON}."
        if limits.max_cost is not None and self._cost is None:
            return "--max-cost cannot be kept: this backend reports no usage. Give --max-calls."
        if limits.max_cost is not None and (self._cost or 0) >= limits.max_cost:
            return f"Stopped at --max-cost, having spent {self._cost:.4f} USD; {GOES_ON}."
        overdue = limits.pause_after and time.monotonic() - self._start > limits.pause_after
        return (
            f"Paused after {limits.pause_after:g} s; {GOES_ON}."
            if overdue and self._ended
            else None
        )
