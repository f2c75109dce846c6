"""A conversation in Codex: each turn is a process that resumes the one thread."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.request import Request, Usage
from ..session import AgentResult, Launch
from .stream import CodexStream


class Thread:
    """Codex's log and its counts of tokens cover all turns, so this notes how far they had got."""

    def __init__(self) -> None:
        self._id, self._logged, self._used = "", 0, Usage()

    def resumed(self, first: Launch, request: Request) -> Launch:
        """Every flag is given again, or the sandbox and the model would revert."""
        *flags, stdin = list(first.command)
        message = request.payload["input"]
        return replace(first, command=[*flags, "resume", self._id, stdin], stdin=message)

    def read(self, stream: CodexStream, home: Path, folder: Path, offline: bool) -> AgentResult:
        """What the last turn added."""
        log, before = stream.log(home), self._used
        result = stream.agent_result(log[self._logged :], folder, offline)
        if result.flaw:
            return result
        self._id, self._logged, self._used = stream.thread, len(log), result.usage
        read, written = result.usage.input_tokens, result.usage.output_tokens
        usage = Usage(
            read and read - (before.input_tokens or 0),
            written and written - (before.output_tokens or 0),
        )
        return replace(result, usage=usage)
