"""One attempt at a job: what is sent, how its outcome is recorded, and when to try again."""

from __future__ import annotations

import random
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from ..core.attempt import AttemptFailed, Backend, Busy, ConversationLost, CutOff
from ..core.request import ORACLE, Reply, Request, Slot
from ..core.secrets import hide
from .exchange import ACCEPTED, BUSY, FAILED, LOST, REJECTED, SPLIT, Call, Exchange
from .hiding import Checked, without_secrets

MAX_ATTEMPTS = 3
_FIRST_WAIT = 0.5


@dataclass(frozen=True)
class Objection:
    """Why a reply is asked again. A `tolerable` one is accepted when no attempt is left."""

    reason: str
    tolerable: bool = False
    cut_off: bool = False


class Work(Protocol):
    """What the scheduler works through."""

    def ready(self, after: Slot | None) -> Iterable[Request]:
        """The unanswered jobs that can be asked: all, or those that `after` may have freed."""

    def halted(self) -> bool:
        """Whether the queued jobs have become pointless."""

    def is_shared(self, request: Request) -> bool:
        """Whether one reply serves every run that asks it."""

    def review(self, request: Request, text: str) -> Objection | None: ...

    def run_checks(self, exchange: Exchange) -> Checked: ...


@dataclass(frozen=True)
class Attempt:
    """`spent` counts the job's earlier attempts."""

    job: Request
    spent: int


@dataclass(frozen=True)
class AttemptResult:
    """What to record, and the seconds to wait if the job goes on. None leaves that to the pace."""

    call: Call
    wait: float | None = None


def prepare(job: Request, rejected: list[Call]) -> Attempt:
    reasons = [call.problem for call in rejected if call.text is not None and call.problem]
    return Attempt(replace(job, refusal=reasons[-1]) if reasons else job, len(rejected))


def make(attempt: Attempt, work: Work, backend: Backend, timeout: float) -> AttemptResult:
    job, start = attempt.job, time.monotonic()
    last = attempt.spent + 1 >= MAX_ATTEMPTS or job.role == ORACLE

    def record(status: str, reply: Reply, answered: bool, problem: str | None) -> Call:
        call = Call(
            slot=job.slot,
            key=job.key,
            status=status,
            text=reply.text if answered else None,
            problem=problem,
            model=reply.model,
            usage=reply.usage,
            seconds=round(time.monotonic() - start, 3) if reply.is_timed else None,
            at=round(time.time(), 3),
            notes=reply.notes,
            evidence=reply.evidence,
            request=job,
        )
        return without_secrets(call, job, work.run_checks)

    try:
        reply = backend.call(job, timeout)
    except AttemptFailed as failure:
        if isinstance(failure, CutOff) and job.divisible:
            return AttemptResult(record(SPLIT, Reply("", usage=failure.usage), False, str(failure)))
        if isinstance(failure, ConversationLost):
            return AttemptResult(record(LOST, Reply("", usage=failure.usage), False, str(failure)))
        status = BUSY if isinstance(failure, Busy) else FAILED if last else REJECTED
        call = record(status, Reply("", usage=failure.usage), False, str(failure))
        if status == BUSY or failure.wait is not None:
            return AttemptResult(call, failure.wait)
        return AttemptResult(call, _FIRST_WAIT * 2**attempt.spent * random.uniform(0.75, 1.25))
    objection = (
        None if job.role == ORACLE else work.review(job, hide(reply.text, unless_in=job.prompt))
    )
    if objection is None:
        return AttemptResult(record(ACCEPTED, reply, True, None))
    if objection.cut_off and job.divisible:
        return AttemptResult(record(SPLIT, reply, True, objection.reason))
    status = REJECTED if not last else ACCEPTED if objection.tolerable else FAILED
    return AttemptResult(record(status, reply, True, objection.reason))
