"""Keeps the workers busy until no job is left, or the run must stop."""

from __future__ import annotations

import queue
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from ..checks import time_limit
from ..core.attempt import Backend, Pending
from ..core.caller import Caller, Progress
from ..core.errors import INTERRUPTED, AissertError, explain
from ..core.request import ORACLE, Request
from . import attempts
from .attempts import AttemptResult, Work
from .backlog import Backlog
from .budget import GOES_ON, Budget, Limits
from .exchange import ACCEPTED, BUSY, FAILED, SPLIT
from .ledger import Ledger
from .pace import Pace

_TICK = 0.5


@dataclass
class Ending:
    """`stopped` says why work is left undone; `deferred` jobs wait for replies from outside."""

    stopped: tuple[str, ...] = ()
    deferred: list[Request] = field(default_factory=list)
    interrupted: bool = False


def run(work: Work, backend: Backend, ledger: Ledger, limits: Limits, caller: Caller) -> Ending:
    return _Scheduler(work, backend, ledger, limits).run(caller)


@dataclass(frozen=True)
class _Flight:
    job: Request
    started: float


class _Scheduler:
    """Workers only make calls. This thread alone plans, and writes the ledger."""

    def __init__(self, work: Work, backend: Backend, ledger: Ledger, limits: Limits) -> None:
        self._work, self._backend, self._ledger, self._limits = work, backend, ledger, limits
        self._backlog = Backlog(limits.workers)
        # An oracle calls no model, so no limit holds it back from the workspace that awaits it.
        self._oracles: deque[Request] = deque()
        self._open: dict[str, Request] = {}
        self._running: dict[Future[AttemptResult], _Flight] = {}
        self._finished: queue.SimpleQueue[Future[AttemptResult] | None] = queue.SimpleQueue()
        self._statuses: Counter[str] = Counter()
        self._budget, self._pace = Budget(limits), Pace(limits)
        self._ending = Ending()
        self._began = time.monotonic()
        self._aborted = False
        self._bug: Exception | None = None

    def run(self, caller: Caller) -> Ending:
        backlog = self._backlog
        self._admit(self._work.ready(None), begun=False)
        with self._catching_signals(), ThreadPoolExecutor(self._limits.workers) as pool:
            try:
                while self._running or self._oracles or (backlog and self._may_start()):
                    with self._aborting_on_error():
                        self._dispatch(pool)
                    caller.progress(self._progress())
                    self._settle(self._collect())
            finally:
                self._backend.close()
                caller.progress(replace(self._progress(), slowed=False, is_over=True))
        if self._bug:
            raise self._bug
        if backlog and not self._ending.stopped and (spent := self._budget.spent()):
            self._ending.stopped = (spent,)
        if self._open and not self._work.halted():
            return self._ending
        return Ending(interrupted=self._ending.interrupted)

    def _progress(self) -> Progress:
        return Progress(
            seconds=time.monotonic() - self._began,
            done=self._statuses[ACCEPTED],
            running=len(self._running),
            queued=len(self._backlog),
            failed=self._statuses[FAILED],
            slowed=self._pace.slowed,
        )

    def _may_start(self) -> bool:
        """The budget is asked each time, since a job that is put off gives its call back."""
        return not (self._ending.stopped or self._work.halted() or self._budget.spent())

    def _admit(self, jobs: Iterable[Request], begun: bool) -> None:
        for job in jobs:
            if job.key not in self._open:
                self._open[job.key] = job
                if job.role != ORACLE:
                    self._backlog.add(job, begun)
                elif not self._aborted:
                    self._oracles.append(job)

    def _dispatch(self, pool: ThreadPoolExecutor) -> None:
        pace = self._pace
        while self._oracles and len(self._running) < self._limits.workers:
            self._start(self._oracles.popleft(), pool)
        while self._backlog and self._may_start() and len(self._running) < pace.width:
            now = time.monotonic()
            if now < pace.next_start or not (job := self._backlog.take(now)):
                return
            self._budget.starting()
            pace.starting(now)
            self._start(job, pool)

    def _start(self, job: Request, pool: ThreadPoolExecutor) -> None:
        attempt, now = attempts.prepare(job, self._ledger.rejected(job.key)), time.monotonic()
        call = (attempt, self._work, self._backend, self._limits.timeout)
        future = pool.submit(attempts.make, *call)
        self._running[future] = _Flight(job, now)
        future.add_done_callback(self._finished.put)

    def _collect(self) -> list[Future[AttemptResult]]:
        """Wait for a call to end or for the time to start one, and take all that have ended."""
        events = []
        with suppress(queue.Empty):
            events.append(self._finished.get(timeout=self._patience()))
            while True:
                events.append(self._finished.get_nowait())
        if None in events:
            self._ending.interrupted = True
            self._abort(f"{INTERRUPTED} Every finished reply is saved.")
        return [future for future in events if future]

    def _patience(self) -> float:
        if not self._may_start():
            return _TICK if self._running else 0
        if not self._backlog or len(self._running) >= self._pace.width:
            return _TICK
        due = max(self._pace.next_start, self._backlog.next_due)
        return min(max(due - time.monotonic(), 0), _TICK)

    def _settle(self, futures: list[Future[AttemptResult]]) -> None:
        ended = []
        for future in futures:
            flight = self._running.pop(future)
            if isinstance(future.exception(), Pending):
                self._budget.refund()
                self._ending.deferred.append(flight.job)
                continue
            with self._aborting_on_error():
                outcome = future.result()
                # A call that we killed costs its job no attempt.
                if not (self._aborted and outcome.call.text is None):
                    ended.append((flight, outcome))
        with self._aborting_on_error():
            self._ledger.add(*(outcome.call for _, outcome in ended))
            for flight, outcome in ended:
                self._advance(flight, outcome)

    def _advance(self, flight: _Flight, outcome: AttemptResult) -> None:
        call, job, now = outcome.call, flight.job, time.monotonic()
        self._statuses[call.status] += 1
        if job.role != ORACLE:
            self._budget.charge(call)
            if call.text is not None:
                self._pace.answered()
        if call.status in (ACCEPTED, FAILED, SPLIT):
            self._admit(self._work.ready(job.slot), begun=True)
            del self._open[job.key]
        elif call.status == BUSY:
            self._backlog.send_back(job)
            if futile := self._pace.turned_away(flight.started, now, outcome.wait):
                mend = f"Wait, or lower --workers or --rpm; {GOES_ON}."
                self._ending.stopped = (f"{futile}. {job.slot}: {call.problem} {mend}",)
        else:
            self._backlog.rest(job, now + (outcome.wait or 0))

    @contextmanager
    def _aborting_on_error(self) -> Iterator[None]:
        """Even after a bug of ours, the replies that have come are stored first."""
        try:
            yield
        except AissertError as error:
            self._abort(*error.problems)
        except OSError as error:
            self._abort(explain(error))
        except Exception as error:
            self._bug = self._bug or error
            self._abort(repr(error))

    def _abort(self, *reasons: str) -> None:
        if not self._aborted:
            self._aborted = True
            self._oracles.clear()
            self._ending.stopped = reasons
            self._backend.close()

    def _on_signal(self, *_: object) -> None:
        time_limit.interrupt()  # planning runs checks on this thread
        self._finished.put(None)

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """Turn Ctrl-C into an event, so that it cannot fall between a reply and its record."""
        names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        if threading.current_thread() is not threading.main_thread():
            numbers = []
        before = {
            number: signal.signal(number, self._on_signal)
            for number in numbers
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
