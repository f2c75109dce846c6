"""Claude Code with no tools, no memory and a system prompt of ours.

The system prompt and the schema go in on stdin with the prompt. So every judge's process starts
alike, and can be started before its request is known.
"""

from __future__ import annotations

import json

from ...core.attempt import timed_out
from ...core.request import Reply, Request
from ..spares import SparePool
from . import recipe
from .install import Install
from .stream import ClaudeStream


class ClaudeJudges:
    """Answers the requests of one run that need no workspace, each in a new process."""

    def __init__(self, install: Install) -> None:
        command = recipe.command(install, recipe.JUDGE_FLAGS, {})
        self._pool = SparePool(command, {**install.env, **recipe.ENV, **recipe.NO_INLINING})
        self._keys = install.keys

    def ask(self, request: Request, timeout: float) -> Reply:
        done = self._pool.run(_input(request), timeout)
        if done.timed_out:
            raise timed_out(timeout)
        return ClaudeStream(done, self._keys).judge_reply(has_schema=bool(request.schema))

    def close(self) -> None:
        self._pool.close()


def _input(request: Request) -> str:
    start: dict[str, object] = {"subtype": "initialize", "systemPrompt": request.system}
    if request.schema:
        start["jsonSchema"] = request.schema
    lines = (
        {"type": "control_request", "request_id": "aissert", "request": start},
        {"type": "user", "message": {"role": "user", "content": request.prompt}},
    )
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
