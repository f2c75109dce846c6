"""What the runs of one command have in common: limits, pace, the canary's replies and the bill."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from .budget import Budget, Limits
from .exchange import Call, Exchange
from .pace import Pace
from .usage import Prices, cost_of, usage_of

CANARY_LASTS = 24 * 3600


class SharedReplies:
    """Replies to the requests that one run asks for all, by key."""

    def __init__(self) -> None:
        self._made: dict[str, list[Call]] = {}
        self._held: dict[str, list[Call]] = {}

    def add(self, exchange: Exchange) -> None:
        """It has just ended."""
        self._made[exchange.key] = _last_round(exchange)

    def add_held(self, exchange: Exchange) -> None:
        """It is from an earlier start, and serves a run that had not begun by then."""
        if exchange.call and exchange.answered and time.time() - exchange.call.at < CANARY_LASTS:
            self._held.setdefault(exchange.key, _last_round(exchange))

    def calls_for(self, key: str, is_new: bool) -> Sequence[Call]:
        """A run that asks afresh must not get back the reply that it has just given up."""
        return self._made.get(key, self._held.get(key, []) if is_new else [])


def _last_round(exchange: Exchange) -> list[Call]:
    """Its calls since it was last asked afresh, marked as another run's."""
    calls = (*reversed(exchange.retried), exchange.attempts[-1])
    return [replace(call, origin=call.identity) for call in calls]


class Pool:
    """Lasts for a whole command, though some of its runs may have to wait for others to end."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.budget, self.pace = limits, Budget(limits), Pace(limits)
        self.shared = SharedReplies()
        self._calls: list[Call] = []
        self._shared_calls: dict[str, Call] = {}

    def count(self, own: Iterable[Call], shared: Iterable[Call], prices: Prices | None) -> None:
        """Add a run's calls to the total, at that run's prices."""

        def priced(call: Call, origin: str) -> Call:
            usage = replace(call.usage, cost_usd=cost_of(call.usage, prices))
            return replace(call, usage=usage, origin=origin, request=None, evidence=None)

        self._calls += (priced(call, call.origin) for call in own)
        for call in shared:
            self._shared_calls.setdefault(call.identity, priced(call, ""))

    def usage(self) -> dict[str, Any]:
        """A call that several runs hold counts once."""
        return usage_of([*self._shared_calls.values(), *self._calls])
