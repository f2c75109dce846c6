"""The jobs that wait for a worker, and the order in which they get one."""

from __future__ import annotations

import heapq
from collections import deque
from itertools import count

from ..core.request import EXTRACTOR, TARGET, Request
from .lane import Job, Lane

_LAST_ROUNDS = 3


class Backlog:
    """Finishes what is begun, so that a stopped run holds whole outputs.

    In the last rounds the jobs that others wait for go first, so that no worker idles at the end.
    """

    def __init__(self, workers: int) -> None:
        self._few = _LAST_ROUNDS * workers
        self._begun: deque[Job] = deque()
        self._fresh: deque[Job] = deque()
        # Last, so that a job which the service always turns away holds up no other.
        self._turned_away: deque[Job] = deque()
        self._resting: list[tuple[float, int, Job]] = []
        self._arrivals = count()

    def __len__(self) -> int:
        return len(self._begun) + len(self._fresh) + len(self._turned_away) + len(self._resting)

    @property
    def is_short(self) -> bool:
        """Whether the last rounds would begin, were no more jobs added."""
        return len(self) <= self._few

    @property
    def next_due(self) -> float:
        """From when `take` has a job to give."""
        if self._begun or self._fresh or self._turned_away:
            return float("-inf")
        return self._resting[0][0] if self._resting else float("inf")

    def add(self, job: Job, begun: bool) -> None:
        (self._begun if begun else self._fresh).append(job)

    def rest(self, job: Job, until: float) -> None:
        heapq.heappush(self._resting, (until, next(self._arrivals), job))

    def send_back(self, job: Job) -> None:
        self._turned_away.append(job)

    def drop(self, lane: Lane) -> None:
        self._begun, self._fresh, self._turned_away = (
            deque(job for job in line if job.lane is not lane)
            for line in (self._begun, self._fresh, self._turned_away)
        )
        self._resting = sorted(entry for entry in self._resting if entry[2].lane is not lane)

    def take(self, now: float) -> Job | None:
        if self._resting and self._resting[0][0] <= now:
            return heapq.heappop(self._resting)[2]
        lines = [line for line in (self._begun, self._fresh) if line]
        if not lines:
            return self._turned_away.popleft() if self._turned_away else None
        if sum(map(len, lines)) > self._few:
            return lines[0].popleft()
        places = ((line, index, job) for line in lines for index, job in enumerate(line))
        line, index, job = max(places, key=lambda place: _urgency(place[2].request))
        del line[index]
        return job


def _urgency(job: Request) -> int:
    """The length of the chain of calls that may wait for this one. All wait for the canary."""
    return 3 if job.slot.iteration == 0 else {TARGET: 2, EXTRACTOR: 1}.get(job.role, 0)
