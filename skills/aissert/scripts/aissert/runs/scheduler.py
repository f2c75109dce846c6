"""Keeps the workers busy until no run has a job left, or all must stop."""

from __future__ import annotations

import queue
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from ..core.attempt import Pending
from ..core.caller import Caller, Progress
from ..core.errors import GOES_ON, INTERRUPTED, AissertError, explain
from ..core.request import ORACLE, Request
from . import attempts
from .attempts import AttemptResult
from .backlog import Backlog
from .exchange import ACCEPTED, BUSY, FAILED, LOST, SPLIT
from .lane import Job, Lane
from .pool import Pool
from .signals import catching_signals

_TICK, _LULL = 0.5, 0.02
_MOST_LANES = 32  # each holds a file open, and its whole ledger in memory


def run(lanes: Iterable[Lane], pool: Pool, caller: Caller) -> bool:
    """Takes a lane when the workers need more jobs, and ends every one that it took.

    Returns whether it was interrupted, in which case some may not have been taken.
    """
    return _Scheduler(iter(lanes), pool).run(caller)


@dataclass(frozen=True)
class _Flight:
    job: Job
    started: float


class _Scheduler:
    """Workers only make calls. This thread alone plans, and writes the ledgers."""

    def __init__(self, coming: Iterator[Lane], pool: Pool) -> None:
        self._coming: Iterator[Lane] | None = coming
        self._pool, self._pace, self._workers = pool, pool.pace, pool.limits.workers
        self._lanes: list[Lane] = []
        self._backlog = Backlog(self._workers)
        # An oracle calls no model, so no limit holds it back from the workspace that awaits it.
        self._oracles: deque[Job] = deque()
        # By a shared request's key: the job that asks it, and then those that wait for its reply.
        self._sharing: dict[str, list[Job]] = {}
        self._running: dict[Future[AttemptResult], _Flight] = {}
        self._finished: queue.SimpleQueue[Future[AttemptResult] | None] = queue.SimpleQueue()
        self._statuses: Counter[str] = Counter()
        self._began = time.monotonic()
        self._retried = 0
        self._is_interrupted = False

    def run(self, caller: Caller) -> bool:
        self._take_lane()
        signals = catching_signals(lambda: self._finished.put(None))
        with signals, ThreadPoolExecutor(self._workers) as threads:
            try:
                while self._coming or not all(lane.is_idle for lane in self._lanes):
                    self._dispatch(threads)
                    caller.progress(self._progress())
                    self._wait_or_tend()
            finally:
                for lane in self._lanes:
                    lane.backend.close()
                caller.progress(replace(self._progress(), slowed=False, is_over=True))
        for lane in self._lanes:
            lane.end(lane.final_ending())
        return self._is_interrupted or not self._finished.empty()

    def _progress(self) -> Progress:
        return Progress(
            seconds=time.monotonic() - self._began,
            done=self._statuses[ACCEPTED],
            running=len(self._running),
            queued=len(self._backlog) + sum(len(lane.parked) for lane in self._lanes),
            failed=self._statuses[FAILED],
            slowed=self._pace.slowed,
            retried=self._retried,
            is_stopping=bool(self._running and self._pool.budget.spent()),
        )

    def _wait_or_tend(self) -> None:
        """Taking or ending a lane holds up the replies that come meanwhile, so it awaits a lull."""
        chore, patience = self._chore(), self._patience()
        if chore and not self._backlog and len(self._running) < self._pace.width:
            chore()
            self._settle(self._collect(0))
        elif ended := self._collect(min(patience, _LULL) if chore else patience):
            self._settle(ended)
        elif chore:
            chore()

    def _chore(self) -> Callable[[], None] | None:
        """The last lane is left to `run`, so that Ctrl-C may cut its scoring short."""
        has_room = len(self._lanes) < max(_MOST_LANES, self._workers)
        if self._coming and has_room and self._backlog.is_short:
            return self._take_lane
        idle = next((lane for lane in self._lanes if lane.is_idle), None)
        return partial(self._end, idle) if idle and len(self._lanes) > 1 else None

    def _end(self, lane: Lane) -> None:
        self._lanes.remove(lane)
        self._hand_over(lane)
        lane.backend.close()
        lane.end(lane.final_ending())

    def _take_lane(self) -> None:
        if not (lane := next(self._coming or iter(()), None)):
            self._coming = None
            return
        self._lanes.append(lane)
        try:
            self._admit(lane, lane.work.ready(None), begun=False)
        except Exception as error:
            lane.ending.fault = error
            self._abort(lane, repr(error))

    def _admit(self, lane: Lane, requests: Iterable[Request], begun: bool) -> None:
        for request in requests:
            if request.key in lane.open:
                continue
            job, lane.open[request.key] = Job(lane, request), request
            if request.role == ORACLE:
                if not lane.is_aborted:
                    lane.oracles += 1
                    self._oracles.append(job)
                continue
            if lane.work.is_shared(request):
                self._sharing.setdefault(request.key, []).append(job)
            if self._sharing.get(request.key, [job])[0] is job:
                self._backlog.add(job, begun)
        if lane.is_stopped:
            self._stop(lane)

    def _hand_over(self, ended: Lane) -> None:
        """Another run asks what this one was to ask for all."""
        for key in ended.open.keys() & self._sharing.keys():
            jobs = self._sharing.pop(key)
            if others := [job for job in jobs if job.lane is not ended]:
                self._sharing[key] = others
                if jobs[0].lane is ended and not others[0].lane.is_stopped:
                    self._backlog.add(others[0], begun=True)

    def _dispatch(self, threads: ThreadPoolExecutor) -> None:
        pace, budget = self._pace, self._pool.budget
        while self._oracles and len(self._running) < self._workers:
            self._oracles[0].lane.oracles -= 1
            self._start(self._oracles.popleft(), threads)
        while self._backlog and not budget.spent() and len(self._running) < pace.width:
            now = time.monotonic()
            if now < pace.next_start or not (job := self._backlog.take(now)):
                return
            lane = job.lane
            if lane.running >= lane.limits.workers:
                lane.parked.append(job)
            elif spent := lane.budget.spent():
                self._stop(lane, spent)
            else:
                budget.starting()
                lane.budget.starting()
                pace.starting(now)
                self._start(job, threads)
        # Not before the last call has ended, since a job that is put off gives its call back.
        if self._backlog and not self._running and (spent := budget.spent()):
            for lane in self._lanes:
                self._stop(lane, spent)

    def _start(self, job: Job, threads: ThreadPoolExecutor) -> None:
        lane, now = job.lane, time.monotonic()
        with self._aborting_on_error(lane):
            attempt = attempts.prepare(job.request, lane.ledger.rejected(job.request.key))
            call = (attempt, lane.work, lane.backend, lane.limits.timeout)
            future = threads.submit(attempts.make, *call)
            self._running[future] = _Flight(job, now)
            lane.running += 1
            future.add_done_callback(self._finished.put)

    def _collect(self, patience: float) -> list[Future[AttemptResult]]:
        """Wait for a call to end or for the time to start one, and take all that have ended."""
        events = []
        with suppress(queue.Empty):
            events.append(self._finished.get(timeout=patience))
            while True:
                events.append(self._finished.get_nowait())
        if None in events:
            self._is_interrupted, self._coming = True, None
            for lane in self._lanes:
                lane.ending.interrupted = True
                self._abort(lane, f"{INTERRUPTED} Every finished reply is saved.")
        return [future for future in events if future]

    def _patience(self) -> float:
        if not self._backlog or self._pool.budget.spent():
            return _TICK if self._running else 0
        if len(self._running) >= self._pace.width:
            return _TICK
        due = max(self._pace.next_start, self._backlog.next_due)
        return min(max(due - time.monotonic(), 0), _TICK)

    def _settle(self, futures: list[Future[AttemptResult]]) -> None:
        ended: dict[Lane, list[tuple[_Flight, AttemptResult]]] = defaultdict(list)
        for future in futures:
            flight = self._running.pop(future)
            lane = flight.job.lane
            lane.running -= 1
            if lane.parked:
                self._backlog.add(lane.parked.popleft(), begun=True)
            if isinstance(future.exception(), Pending):
                self._pool.budget.refund()
                lane.budget.refund()
                lane.ending.deferred.append(flight.job.request)
                continue
            with self._aborting_on_error(lane):
                outcome = future.result()
                # A call that we killed costs its job no attempt.
                if not (lane.is_aborted and outcome.call.text is None):
                    ended[lane].append((flight, outcome))
        for lane, own in ended.items():
            with self._aborting_on_error(lane):
                lane.ledger.add(*(outcome.call for _, outcome in own))
                for flight, outcome in own:
                    self._advance(flight, outcome)

    def _advance(self, flight: _Flight, outcome: AttemptResult) -> None:
        call, job = outcome.call, flight.job
        lane, request = job.lane, job.request
        self._statuses[call.status] += 1
        if request.role != ORACLE:
            for budget in (self._pool.budget, lane.budget):
                budget.charge(call, lane.limits.prices)
            if call.text is not None:
                self._pace.answered()
        if call.status in (ACCEPTED, FAILED, LOST, SPLIT):
            if request.key in self._sharing:
                self._pool.shared.add(lane.ledger.exchange(request))
            for answered in self._sharing.pop(request.key, [job]):
                self._go_on(answered)
        elif call.status == BUSY:
            self._turn_away(flight, outcome)
        else:
            self._retried += 1
            self._backlog.rest(job, time.monotonic() + (outcome.wait or 0))
        if lane.is_stopped:
            self._stop(lane)

    def _turn_away(self, flight: _Flight, outcome: AttemptResult) -> None:
        """If waiting is futile, it is so for every run that needs this model."""
        job, request = flight.job, flight.job.request
        self._backlog.send_back(job)
        if futile := self._pace.turned_away(flight.started, time.monotonic(), outcome.wait):
            mend = f"Wait, or lower --workers or --rpm; {GOES_ON}."
            for lane in self._lanes:
                if lane is job.lane or request.model in lane.models:
                    self._stop(lane, f"{futile}. {request.slot}: {outcome.call.problem} {mend}")

    def _go_on(self, answered: Job) -> None:
        lane = answered.lane
        with self._aborting_on_error(lane):
            self._admit(lane, lane.work.ready(answered.request.slot), begun=True)
            del lane.open[answered.request.key]

    @contextmanager
    def _aborting_on_error(self, lane: Lane) -> Iterator[None]:
        """Even after a bug of ours, the replies that have come are stored first."""
        try:
            yield
        except AissertError as error:
            self._abort(lane, *error.problems)
        except OSError as error:
            self._abort(lane, explain(error))
        except Exception as error:
            lane.ending.fault = lane.ending.fault or error
            self._abort(lane, repr(error))

    def _stop(self, lane: Lane, *reasons: str) -> None:
        """No further call of it starts. Those in flight may finish."""
        lane.ending.stopped = lane.ending.stopped or reasons
        lane.parked.clear()
        self._backlog.drop(lane)

    def _abort(self, lane: Lane, *reasons: str) -> None:
        if not lane.is_aborted:
            lane.is_aborted, lane.oracles, lane.ending.stopped = True, 0, reasons
            self._oracles = deque(job for job in self._oracles if job.lane is not lane)
            self._stop(lane)
            lane.backend.close()
