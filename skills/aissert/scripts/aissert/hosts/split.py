"""Sends the target's jobs to one backend and the judges' to another."""

from __future__ import annotations

from ..core.attempt import Backend
from ..core.request import UNDER_TEST, Reply, Request


class SplitBackend:
    def __init__(self, target: Backend, judge: Backend) -> None:
        self._target, self._judge = target, judge

    def call(self, job: Request, timeout: float) -> Reply:
        return (self._target if job.role in UNDER_TEST else self._judge).call(job, timeout)

    def close(self) -> None:
        self._target.close()
        self._judge.close()
