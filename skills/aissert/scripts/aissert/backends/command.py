"""`--backend command`: the user's own program answers each job."""

from __future__ import annotations

import json

from ..core.backend import AttemptFailed, timed_out
from ..core.errors import AissertError
from ..core.job import Job, Reply
from ..core.process import Children
from ..core.secrets import excerpt
from ..formats.text import decode

_CANNOT_RUN = (126, 127)  # the shell's codes for "not executable" and "not found"


class CommandBackend:
    def __init__(self, command: str) -> None:
        self._command = command
        self._children = Children()

    def call(self, job: Job, timeout: float) -> Reply:
        done = self._children.run(self._command, json.dumps(job.public()) + "\n", timeout)
        if done.timed_out:
            raise timed_out(timeout)
        if done.code in _CANNOT_RUN:
            raise AissertError(f"--command: cannot be run ({excerpt(done.complaint)}). Check it.")
        if done.code:
            said = excerpt(done.complaint) or "no message"
            raise AttemptFailed(f"the command exited with {done.code}: {said}")
        try:
            return Reply(decode(done.stdout, "the command's output"))
        except AissertError as error:
            raise AttemptFailed(str(error)) from None

    def close(self) -> None:
        self._children.end_all()
