"""One run as the scheduler sees it, among the others that use the same workers."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ..core.attempt import Backend
from ..core.request import ModelRef, Request
from .attempts import Work
from .budget import Budget, Limits
from .ledger import Ledger


@dataclass
class Ending:
    """`stopped` says why work is left undone; `deferred` jobs wait for replies from outside.

    A run with a `fault` cannot be scored.
    """

    stopped: tuple[str, ...] = ()
    deferred: list[Request] = field(default_factory=list)
    interrupted: bool = False
    fault: Exception | None = None


@dataclass(eq=False)
class Lane:
    """`limits` are the run's own, which hold beside the pool's. `end` is called once, last."""

    work: Work
    backend: Backend
    ledger: Ledger
    limits: Limits
    end: Callable[[Ending], None]
    models: Collection[ModelRef] = ()

    def __post_init__(self) -> None:
        self.budget, self.ending = Budget(self.limits), Ending()
        self.open: dict[str, Request] = {}
        self.parked: deque[Job] = deque()  # until the run is back under its own --workers
        self.running = self.oracles = 0
        self.is_aborted = False

    @property
    def is_stopped(self) -> bool:
        return bool(self.ending.stopped) or self.work.halted()

    @property
    def is_idle(self) -> bool:
        """Whether nothing more will come of it."""
        if self.running or self.oracles:
            return False
        return len(self.open) == len(self.ending.deferred) or self.is_stopped

    def final_ending(self) -> Ending:
        """A stop that left nothing undone is none."""
        if self.open and not self.work.halted():
            return self.ending
        return Ending(interrupted=self.ending.interrupted, fault=self.ending.fault)


@dataclass(frozen=True, eq=False)
class Job:
    lane: Lane
    request: Request
