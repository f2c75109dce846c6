"""`--backend command`: the user's own program answers each job."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import replace

from ..core.attempt import AttemptFailed, timed_out
from ..core.errors import AissertError
from ..core.process import Children, Finished
from ..core.request import Reply, Request
from ..core.secrets import excerpt
from ..core.watchdog import scratch_folder
from ..core.workspace import CaptureSpec
from ..formats.text import decode
from .stage import Stage

_CANNOT_RUN = (126, 127)  # the shell's codes for "not executable" and "not found"


class CommandBackend:
    def __init__(self, command: str) -> None:
        self._command = command
        self._children = Children()

    def call(self, job: Request, timeout: float) -> Reply:
        workspace = job.workspace
        if not (workspace and (workspace.agent_config.files or workspace.capture != CaptureSpec())):
            return self._run(job, timeout, {})
        with scratch_folder() as scratch:
            stage = Stage(workspace, scratch)
            reply = self._run(job, timeout, {"AISSERT_WORKSPACE": str(stage.folder)})
            return replace(reply, evidence=stage.observe((), self._children, timeout, reply.usage))

    def _run(self, job: Request, timeout: float, more: Mapping[str, str]) -> Reply:
        env = {**os.environ, **(job.workspace.agent_config.env if job.workspace else {}), **more}
        done = self._children.run(self._command, json.dumps(job.public()) + "\n", timeout, env=env)
        if done.timed_out:
            raise timed_out(timeout)
        return Reply(final_text(done))

    def close(self) -> None:
        self._children.end_all()


def final_text(done: Finished) -> str:
    if done.code in _CANNOT_RUN:
        raise AissertError(f"--command: cannot be run ({excerpt(done.complaint)}). Check it.")
    if done.code:
        said = excerpt(done.complaint) or "no message"
        raise AttemptFailed(f"the command exited with {done.code}: {said}")
    try:
        return decode(done.stdout, "the command's output")
    except AissertError as error:
        raise AttemptFailed(str(error)) from None
