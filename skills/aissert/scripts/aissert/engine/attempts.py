"""One attempt at a job: what is sent, how its outcome is recorded, and when to try again."""

from __future__ import annotations

import random
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from ..core.backend import AttemptFailed, Backend, Busy
from ..core.job import Job, Reply, Slot
from .ledger import ACCEPTED, BUSY, FAILED, REJECTED, Call

MAX_ATTEMPTS = 3
MAX_BUSY = 6
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 120.0


@dataclass(frozen=True)
class Objection:
    """Why a reply is asked again. A `tolerable` one is accepted when no attempt is left."""

    reason: str
    tolerable: bool = False


class Suite(Protocol):
    def ready(self, after: Slot | None) -> Iterable[Job]:
        """The unanswered jobs that can be asked: all, or those that `after` may have freed."""

    def halted(self) -> bool:
        """Whether the queued jobs have become pointless."""

    def review(self, job: Job, text: str) -> Objection | None: ...

    def with_reason(self, prompt: str, reason: str) -> str:
        """The prompt that asks again after a bad reply."""


@dataclass(frozen=True)
class Attempt:
    """`spent` counts the job's earlier attempts, and `turned_away` its calls that met a limit."""

    job: Job
    spent: int
    turned_away: int


@dataclass(frozen=True)
class Outcome:
    """What to record, and how many seconds to wait if the job goes on."""

    call: Call
    wait: float = 0.0


def prepare(suite: Suite, job: Job, rejected: list[Call], turned_away: int) -> Attempt:
    reasons = [call.problem for call in rejected if call.text is not None and call.problem]
    if reasons:
        job = replace(job, prompt=suite.with_reason(job.prompt, reasons[-1]))
    return Attempt(job, len(rejected), turned_away)


def make(attempt: Attempt, suite: Suite, backend: Backend, timeout: float) -> Outcome:
    job, start = attempt.job, time.monotonic()
    last = attempt.spent + 1 >= MAX_ATTEMPTS

    def record(status: str, reply: Reply, answered: bool, problem: str | None) -> Call:
        seconds, at = (
            round(time.monotonic() - start, 3) if reply.is_timed else None,
            round(time.time(), 3),
        )
        text = reply.text if answered else None
        return Call(
            job.slot,
            job.key,
            status,
            text,
            problem,
            reply.model,
            reply.usage,
            seconds,
            at,
            reply.notes,
            reply.trace,
        )

    try:
        reply = backend.call(job, timeout)
    except AttemptFailed as failure:
        if isinstance(failure, Busy):
            status = FAILED if attempt.turned_away + 1 >= MAX_BUSY else BUSY
            doublings = attempt.turned_away + 1
        else:
            status, doublings = FAILED if last else REJECTED, attempt.spent
        backoff = _FIRST_WAIT * 2**doublings * random.uniform(0.75, 1.25)
        wait = min(backoff if failure.wait is None else failure.wait, _LONGEST_WAIT)
        return Outcome(record(status, Reply("", usage=failure.usage), False, str(failure)), wait)
    objection = suite.review(job, reply.text)
    if objection is None:
        return Outcome(record(ACCEPTED, reply, True, None))
    status = REJECTED if not last else ACCEPTED if objection.tolerable else FAILED
    return Outcome(record(status, reply, True, objection.reason))
