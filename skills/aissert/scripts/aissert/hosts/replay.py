"""Answers jobs from a recording, for `demo`."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.errors import AissertError
from ..core.request import Reply, Request


class ReplayBackend:
    def __init__(self, replies_by_key: Mapping[str, Reply]) -> None:
        self._replies = replies_by_key

    def call(self, job: Request, timeout: float) -> Reply:
        if job.key not in self._replies:
            raise AissertError(
                f"{job.slot}: the recording has no reply to this job, so the example, the "
                "prompts or the canary have changed since. Restore them, or record again."
            )
        return self._replies[job.key]

    def close(self) -> None:
        """No call outlasts `call`."""
