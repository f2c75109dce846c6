"""How fast calls may start: a busy service slows the whole run, and its answers speed it up."""

from __future__ import annotations

import random

from .budget import Limits

_FIRST_WAIT, _LONGEST_BACK_OFF = 0.5, 8.0
_LEAST_WAIT = 0.02  # for each round, so that "Retry-After: 0" is not taken at its word for ever
_LONGEST_WAIT = 120.0
_GAIN = 0.5  # workers won back by one answer
_PATIENCE = 90.0  # outlasts a limit that is counted by the minute
_FEWEST_ROUNDS = 4


class Pace:
    """Calls that were in flight together are one round, and slow the run once between them.

    Times are passed in, from one monotonic clock.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._width = float(limits.workers)
        self._slowed_at = self._storm_began = self.next_start = float("-inf")
        self._rounds = 0  # turned away since the last answer

    @property
    def width(self) -> int:
        """How many calls may be in flight."""
        return int(self._width)

    @property
    def slowed(self) -> bool:
        return self._rounds > 0 or self.width < self._limits.workers

    def starting(self, now: float) -> None:
        if self._limits.rpm:
            self._hold(now + 60 / self._limits.rpm)

    def answered(self) -> None:
        self._rounds = 0
        self._width = min(self._width + _GAIN, self._limits.workers)

    def turned_away(self, started: float, now: float, wait: float | None) -> str | None:
        """Slow down, by `wait` if the service named one. Says why to stop, if waiting is futile."""
        if wait is not None and wait > _LONGEST_WAIT:
            return f"The service asks for a wait of {wait:.0f} s"
        self._hold(now + (wait or 0))
        if started < self._slowed_at:
            return None
        if not self._rounds:
            self._storm_began = now
        self._slowed_at, self._width = now, max(self._width / 2, 1)
        back_off = min(_FIRST_WAIT * 2 ** min(self._rounds, 10), _LONGEST_BACK_OFF)
        self._rounds += 1
        own = back_off * random.uniform(0.75, 1.25) if wait is None else _LEAST_WAIT * self._rounds
        self._hold(now + own)
        lasted = now - self._storm_began
        if self._rounds >= _FEWEST_ROUNDS and lasted >= min(_PATIENCE, self._limits.timeout):
            return f"The service has turned every call away for {lasted:.0f} s"
        return None

    def _hold(self, until: float) -> None:
        self.next_start = max(self.next_start, until)
