"""Keeps the workers busy until a suite has no job left, or the run must stop."""

from __future__ import annotations

import heapq
import queue
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from ..core.backend import Backend, Deferred
from ..core.errors import AissertError, explain
from ..core.job import Job
from . import attempts
from .attempts import Attempt, Outcome, Suite
from .ledger import ACCEPTED, BUSY, FAILED, Ledger
from .progress import Progress

_TICK = 0.5


@dataclass(frozen=True)
class Limits:
    """After `pause_after` seconds no call starts, and those in flight may finish."""

    workers: int
    timeout: float
    pause_after: float | None = None


@dataclass
class Ending:
    """`stopped` says why work is left undone; `deferred` jobs wait for replies from outside."""

    stopped: tuple[str, ...] = ()
    deferred: list[Job] = field(default_factory=list)


def run(suite: Suite, backend: Backend, ledger: Ledger, limits: Limits) -> Ending:
    return _Scheduler(suite, backend, ledger, limits).run()


class _Scheduler:
    """Workers only make calls. This thread alone plans, and writes the ledger."""

    def __init__(self, suite: Suite, backend: Backend, ledger: Ledger, limits: Limits) -> None:
        self._suite, self._backend, self._ledger, self._limits = suite, backend, ledger, limits
        self._fresh: deque[Job] = deque()
        self._following: deque[Job] = deque()
        self._resting: list[tuple[float, str]] = []
        self._open: dict[str, Job] = {}
        self._running: dict[Future[Outcome], Attempt] = {}
        self._finished: queue.SimpleQueue[Future[Outcome] | None] = queue.SimpleQueue()
        self._turned_away: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()
        self._start = self._hold_until = time.monotonic()
        self._ending = Ending()
        self._aborted = False

    def run(self) -> Ending:
        progress = Progress()
        self._admit(self._suite.ready(None), self._fresh)
        with self._catching_signals(), ThreadPoolExecutor(self._limits.workers) as pool:
            try:
                while self._running or (self._queued() and self._may_start()):
                    self._dispatch(pool)
                    self._collect()
                    done, failed = self._statuses[ACCEPTED], self._statuses[FAILED]
                    progress.show(done, len(self._running), self._queued(), failed)
            finally:
                self._backend.close()
                progress.finish()
        return self._ending if self._open and not self._suite.halted() else Ending()

    def _may_start(self) -> bool:
        return not (self._ending.stopped or self._suite.halted())

    def _queued(self) -> int:
        return len(self._fresh) + len(self._following) + len(self._resting)

    def _admit(self, jobs: Iterable[Job], line: deque[Job]) -> None:
        for job in jobs:
            if job.key not in self._open:
                self._open[job.key] = job
                line.append(job)

    def _dispatch(self, pool: ThreadPoolExecutor) -> None:
        now, limits = time.monotonic(), self._limits
        while self._resting and self._resting[0][0] <= now:
            self._following.appendleft(self._open[heapq.heappop(self._resting)[1]])
        overdue = limits.pause_after is not None and now - self._start > limits.pause_after
        if overdue and self._statuses and not self._ending.stopped:
            self._ending.stopped = (f"Paused after {limits.pause_after:g} s; nothing is lost.",)
        if not self._may_start() or now < self._hold_until:
            return
        while len(self._running) < limits.workers and (job := self._next()):
            rejected = self._ledger.rejected(job.key)
            attempt = attempts.prepare(self._suite, job, rejected, self._turned_away[job.key])
            future = pool.submit(attempts.make, attempt, self._suite, self._backend, limits.timeout)
            self._running[future] = attempt
            future.add_done_callback(self._finished.put)

    def _next(self) -> Job | None:
        # Finish what is begun, but start the last chains early, so that no worker idles at the end.
        if self._following and not 0 < len(self._fresh) <= self._limits.workers:
            return self._following.popleft()
        return self._fresh.popleft() if self._fresh else None

    def _collect(self) -> None:
        if not (self._running or self._may_start()):
            return
        now = time.monotonic()
        wakes = (self._hold_until, *(when for when, _ in self._resting[:1]))
        patience = min([_TICK, *(when - now for when in wakes if when > now)])
        with suppress(queue.Empty):
            future = self._finished.get(timeout=patience)
            if future is None:
                self._abort("Interrupted. Every finished reply is saved.")
            else:
                self._settle(self._running.pop(future), future)

    def _settle(self, attempt: Attempt, future: Future[Outcome]) -> None:
        try:
            outcome = future.result()
            if self._aborted and outcome.call.text is None:
                return  # killed by us, which costs the job no attempt
            self._ledger.add(outcome.call)
        except Deferred:
            self._ending.deferred.append(attempt.job)
        except AissertError as error:
            self._abort(*error.problems)
        except OSError as error:
            self._abort(explain(error))
        else:
            self._advance(outcome)

    def _advance(self, outcome: Outcome) -> None:
        call, resume_at = outcome.call, time.monotonic() + outcome.wait
        self._statuses[call.status] += 1
        if call.status in (ACCEPTED, FAILED):
            del self._open[call.key]
            self._admit(self._suite.ready(call.slot), self._following)
            return
        if call.status == BUSY:
            self._turned_away[call.key] += 1
            self._hold_until = max(self._hold_until, resume_at)
        heapq.heappush(self._resting, (resume_at, call.key))

    def _abort(self, *reasons: str) -> None:
        if not self._aborted:
            self._aborted = True
            self._ending.stopped = reasons
            self._backend.close()

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """Turn Ctrl-C into an event, so that it cannot fall between a reply and its record."""
        names = ("SIGINT", "SIGTERM", "SIGHUP")
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        if threading.current_thread() is not threading.main_thread():
            numbers = []
        before = {
            number: signal.signal(number, lambda *_: self._finished.put(None))
            for number in numbers
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
