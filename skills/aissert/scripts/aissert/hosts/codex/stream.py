"""Reads the events of `codex exec --json`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.attempt import AttemptFailed, Busy, CutOff
from ...core.errors import AissertError
from ...core.evidence import ToolUse
from ...core.process import Finished
from ...core.request import Usage
from ...core.secrets import excerpt
from ..events import json_lines
from ..faults import no_sandbox
from ..session import AgentResult, raised_by
from ..tool_uses import tool_use
from .calls import REFUSED, CallReader
from .homes import session_log
from .messages import NOT_TOOLS, Messages

ESCALATE = (
    "Codex workers cannot start inside Codex's own sandbox. "
    "Run this command with escalated permissions, or from a terminal."
)
_TOOL_ERROR = re.compile(r"codex_core::tools::router: (.*)")
_BAD_SKILL = re.compile(r"failed to load skill .*?SKILL\.md: (.*)")
_LOGGED_OUT = re.compile(
    r"\b401\b|not logged in|(log|sign)(ging|ing)? in again|could not be refreshed|"
    r"Missing environment variable",
    re.IGNORECASE,
)
_SPENT = re.compile(
    r"usage limit|quota exceeded|insufficient_quota|out of credits|spend(ing)? (cap|limit)|"
    r"upgrade to (Plus|Pro)|\b402\b",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(r"model_not_found|model\b.{0,80}(is not supported when|does not exist)")
_BUSY = re.compile(r"\b(429|50\d)\b|high demand|rate limit|at capacity|overloaded", re.IGNORECASE)
_REJECTED = re.compile(r"\b(400|422)\b|invalid_request|not valid|unsupported", re.IGNORECASE)


class NotLoggedIn(AissertError):
    """Perhaps only in the private home."""


class Rejected(AttemptFailed):
    """Codex or the service refused how the worker was set up."""


class CodexStream:
    def __init__(self, done: Finished) -> None:
        self._done = done
        self._events = json_lines(done.stdout)
        self._items = [e["item"] for e in self._events if e.get("type") == "item.completed"]

    @property
    def usage(self) -> Usage:
        used = self._last("turn.completed").get("usage") or {}
        return Usage(used.get("input_tokens"), used.get("output_tokens"))

    @property
    def thread(self) -> str:
        return str(self._last("thread.started").get("thread_id", ""))

    def judge_text(self) -> str:
        text = self._final_text(Messages(self._events, []))
        used_a_tool = any(item.get("type") not in NOT_TOOLS for item in self._items)
        if used_a_tool or _TOOL_ERROR.search(self._done.complaint):
            raise AttemptFailed("the judge used a tool, so its reply is refused.", usage=self.usage)
        return text

    def log(self, home: Path) -> list[dict[str, Any]]:
        """The entries of the session's log, which is in Codex's `home`."""
        return session_log(home, self.thread)

    def calls(self, folder: Path) -> list[ToolUse]:
        """The calls that the events show. The log, once it is written, has more."""
        return CallReader(Messages(self._events, []), folder).calls(self._items, [])

    def agent_result(self, log: list[dict[str, Any]], folder: Path, offline: bool) -> AgentResult:
        """`log` is this turn's part of the session's log. `folder` is the workspace."""
        usage = self.usage
        messages = Messages(self._events, log)
        calls = CallReader(messages, folder, offline).calls(self._items, log)
        model = next((entry["model"] for entry in log if "model" in entry), None)
        failure = None if self._completed() else self._failure()
        if failure:  # only the log has the tokens of a turn that was cut short
            used = [e["usage"] for e in log if "response_id" in e and e.get("usage")]
            counts = (sum(u.get(key, 0) for u in used) for key in ("input_tokens", "output_tokens"))
            usage = Usage(*counts) if used else usage
        return AgentResult(
            text=messages.final,
            messages=messages.texts,
            calls=[*calls, *self._refused_unseen(calls, folder, len(messages.texts))],
            failure=failure,
            flaw=raised_by(lambda: self._final_text(messages), lambda: self._require_whole(log)),
            model=model,
            usage=usage,
        )

    def not_loaded(self, scratch: Path) -> AissertError:
        """Why the skill that was mounted in `scratch` was left out, or Codex did not start."""
        for line in self._done.complaint.splitlines():
            if (said := _BAD_SKILL.search(line)) and scratch.name in line:
                return AissertError(
                    f"codex: {excerpt(said[1])}. So it did not load the skill: its SKILL.md needs "
                    "a valid header with a description."
                )
        if self._done.code:
            return AissertError(f"{self._failure()} Mend that, or update Codex.")
        return AissertError(
            "Codex did not load the skill, and gave no reason. Try `aissert verify`."
        )

    def _refused_unseen(self, calls: Sequence[ToolUse], folder: Path, said: int) -> list[ToolUse]:
        """A script in code mode may swallow a refusal, which then shows only on stderr."""
        refusals = filter(REFUSED.search, _TOOL_ERROR.findall(self._done.complaint))
        seen = sum(bool(call.denied and REFUSED.search(call.result)) for call in calls)
        uses = (
            tool_use("command_execution", {"command": text}, text, folder, error=True, denied=True)
            for text in list(refusals)[seen:]
        )
        return [replace(use, messages_before=max(said - 1, 0)) for use in uses]

    def _last(self, kind: str) -> dict[str, Any]:
        return next((event for event in reversed(self._events) if event.get("type") == kind), {})

    def _completed(self) -> bool:
        return not self._done.code and bool(self._last("turn.completed"))

    def _require_whole(self, log: Sequence[dict[str, Any]]) -> None:
        """Only the log shows every denial and piece. A stopped run or a full disk may cut it."""
        if not any(entry.get("type") in ("task_complete", "turn_complete") for entry in log):
            cause = "Codex's log of the trial is incomplete. Check the free space in TMPDIR."
            raise AttemptFailed(cause, usage=self.usage)

    def _final_text(self, messages: Messages) -> str:
        if not self._completed():
            raise self._failure()
        if messages.is_broken:
            reason = excerpt(self._last("error").get("message") or "its stream broke")
            is_too_long = "max_output_tokens" in reason
            kind = CutOff if is_too_long else AttemptFailed
            raise kind(f"the reply was cut off (codex: {reason}).", usage=self.usage)
        if not messages.final:
            raise AttemptFailed("the reply was empty.", usage=self.usage)
        return messages.final

    def _failure(self) -> Exception:
        cause = self._last("turn.failed").get("error", {}).get("message") or self._done.complaint
        said = f"codex: {excerpt(cause).rstrip('.') or f'exit code {self._done.code}'}."
        if down := re.search(r"required MCP server[^:]*(?:: ([\w-]+):)?", cause):
            which = f'The MCP server "{down[1]}"' if down[1] else "An MCP server"
            return AissertError(f'{said} {which} is down. Check its settings under "mcp".')
        if "bwrap: " in cause and "Read-only file system" not in cause:
            return no_sandbox(cause[cause.rindex("bwrap: ") :])
        if "Read-only file system" in cause:
            return AissertError(f"{said} {ESCALATE}")
        if _LOGGED_OUT.search(cause):
            return NotLoggedIn(f"{said} Log in with `codex login`, or set your provider's key.")
        if _SPENT.search(cause):
            return AissertError(f"{said} Wait for the limit to reset, or add credit.")
        if _NO_MODEL.search(cause):
            return AissertError(f"{said} Give another with --model or --judge-model.")
        if "max_output_tokens" in cause and "Incomplete response" in cause:
            return CutOff(f"the reply was cut off ({said})")
        if "Incomplete response" in cause:
            return AttemptFailed(f"the reply was cut off ({said})")
        if _BUSY.search(cause):
            return Busy(said)
        return (
            Rejected(said) if _REJECTED.search(cause) or not self._events else AttemptFailed(said)
        )
