"""Reads the events of `codex exec --json`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.attempt import AttemptFailed, Busy
from ...core.errors import AissertError
from ...core.evidence import ToolUse
from ...core.process import Finished
from ...core.request import Usage
from ...core.secrets import excerpt
from ..events import json_lines
from ..faults import no_sandbox
from ..session import AgentResult, raised_by
from .calls import calls_of

ESCALATE = (
    "Codex workers cannot start inside Codex's own sandbox. "
    "Run this command with escalated permissions, or from a terminal."
)
_NOT_TOOLS = ("agent_message", "reasoning", "error")
_TOOL_ERROR = re.compile(r"codex_core::tools::router: (.*)")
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

    def judge_text(self) -> str:
        text = self._final_text()
        used_a_tool = any(item.get("type") not in _NOT_TOOLS for item in self._items)
        if used_a_tool or _TOOL_ERROR.search(self._done.complaint):
            raise AttemptFailed("the judge used a tool, so its reply is refused.", usage=self.usage)
        return text

    def log(self, home: Path | None) -> list[dict[str, Any]]:
        """The entries of the session's log, if it kept one in `home`."""
        thread = self._last("thread.started").get("thread_id")
        logs = home.glob(f"sessions/**/*{thread}.jsonl") if home else ()
        return [line.get("payload") or {} for log in logs for line in json_lines(log.read_bytes())]

    def calls(self, folder: Path) -> list[ToolUse]:
        """The calls that the events show. The log, once it is written, has more."""
        return calls_of(self._items, [], folder)

    def agent_result(self, home: Path | None, folder: Path) -> AgentResult:
        """`home` is where the session's log is, if it kept one. `folder` is the workspace."""
        log, usage = self.log(home), self.usage
        calls = calls_of(self._items, log, folder)
        model = next((entry["model"] for entry in log if "model" in entry), None)
        failure = None if self._completed() else self._failure()
        if failure:  # only the log has the tokens of a turn that was cut short
            used = [e["usage"] for e in log if "response_id" in e and e.get("usage")]
            counts = (sum(u.get(key, 0) for u in used) for key in ("input_tokens", "output_tokens"))
            usage = Usage(*counts) if used else usage
        return AgentResult(
            text=self._last_message(),
            messages=[text for text in self._messages() if text.strip()],
            calls=calls,
            failure=failure,
            flaw=raised_by(self._final_text, lambda: self._raise_if_denied(calls)),
            model=model,
            usage=usage,
        )

    def not_loaded(self) -> AissertError:
        errors = [line for line in self._done.complaint.splitlines() if "error" in line.lower()]
        return AissertError(
            f"Codex did not load the skill: {excerpt(' '.join(errors)) or 'no reason given'}. "
            "Its SKILL.md needs a valid header with a name and a description."
        )

    def _raise_if_denied(self, calls: Sequence[ToolUse]) -> None:
        errors = _TOOL_ERROR.findall(self._done.complaint)
        denials = [error for error in errors if re.search("(?i)reject|approval|sandbox", error)]
        denials += [call.target for call in calls if call.denied]
        if denials:
            raise AttemptFailed(
                f"the sandbox denied the skill a tool ({excerpt(denials[0])}). It may write only "
                'in its workspace; for the network, add "WebFetch" to "tools" in manifest.json.',
                usage=self.usage,
            )

    def _last(self, kind: str) -> dict[str, Any]:
        return next((event for event in reversed(self._events) if event.get("type") == kind), {})

    def _completed(self) -> bool:
        return not self._done.code and bool(self._last("turn.completed"))

    def _messages(self) -> list[str]:
        """After a dropped stream, the partial message stays among them."""
        return [str(item["text"]) for item in self._items if item.get("type") == "agent_message"]

    def _last_message(self) -> str:
        return "".join(self._messages()[-1:])

    def _final_text(self) -> str:
        if not self._completed():
            raise self._failure()
        if not self._last_message().strip():
            raise AttemptFailed("the reply was empty.", usage=self.usage)
        return self._last_message()

    def _failure(self) -> Exception:
        cause = self._last("turn.failed").get("error", {}).get("message") or self._done.complaint
        said = f"codex: {excerpt(cause).rstrip('.') or f'exit code {self._done.code}'}."
        if down := re.search(r"required MCP server[^:]*(?:: ([\w-]+):)?", cause):
            which = f'The MCP server "{down[1]}"' if down[1] else "An MCP server"
            return AissertError(f'{which} is down. {said} Check its settings under "mcp".')
        if "bwrap: " in cause and "Read-only file system" not in cause:
            return no_sandbox(cause[cause.rindex("bwrap: ") :])
        if "Read-only file system" in cause:
            return AissertError(f"{said} {ESCALATE}")
        if re.search(r"\b401\b|[Nn]ot logged in|log in again|Missing environment variable", cause):
            return NotLoggedIn(f"{said} Log in with `codex login`, or set your provider's key.")
        if re.search(r"usage limit|Quota exceeded", cause):
            return AissertError(f"{said} Wait for the limit to reset, or add credit.")
        if "Incomplete response" in cause:
            return AttemptFailed(f"the reply was cut off ({said})")
        if _BUSY.search(cause):
            return Busy(said)
        return (
            Rejected(said) if _REJECTED.search(cause) or not self._events else AttemptFailed(said)
        )
