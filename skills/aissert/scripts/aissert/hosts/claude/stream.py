"""Reads a worker's event stream. Exit 0 and "success" prove little, so each trap is checked."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ...core.attempt import AttemptFailed, Busy, CutOff
from ...core.errors import AissertError
from ...core.process import Finished
from ...core.request import Reply, Usage
from ...core.secrets import excerpt
from ..events import json_lines
from ..faults import no_sandbox
from ..session import AgentResult, raised_by
from .transcript import Transcript

_LOG_IN = "Log in with `claude auth login`, or set ANTHROPIC_API_KEY."
_TESTED = "(aissert is tested with 2.1.358)"
_VALIDATE = "Run `claude plugin validate` on its folder, and mend what that reports."
_REFILL = "Wait for the limit to reset, or add credit."
_HOPELESS = {
    "authentication_failed": _LOG_IN,
    "billing_error": _REFILL,
    "usage_limit_reached": _REFILL,
    "model_not_found": "Give another with --model or --judge-model.",
}
_NORMAL_STOPS = ("end_turn", "stop_sequence")
_STOPPED_BY_A_HOOK = ("hook_stopped", "stop_hook_prevented")
_TOO_LONG = ("max_tokens", "max_output_tokens", "model_context_window_exceeded")
_ASKS_FOR_THE_REST = "Output token limit hit"
_TOKENS_IN = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def skills_picked(output: bytes) -> list[str]:
    """The full names of the skills that the model has loaded, at any turn."""
    events = json_lines(output)
    known = [name for e in events if e.get("subtype") == "init" for name in e.get("skills", [])]
    results = (event.get("tool_use_result") for event in events)
    names = (r["commandName"] for r in results if isinstance(r, dict) and "commandName" in r)
    return [
        name if name in known else next((k for k in known if k.endswith(f":{name}")), name)
        for name in names
    ]


def _is_hooks_doing(result: dict[str, Any]) -> bool:
    return result.get("terminal_reason") in _STOPPED_BY_A_HOOK


class ClaudeStream:
    def __init__(self, done: Finished, keys: Iterable[str]) -> None:
        self._done, self._keys = done, list(keys)
        self._events = json_lines(done.stdout)
        self._transcript = Transcript(self._events)
        # There is one more each time that work in the background wakes the agent.
        self._results = [event for event in self._events if event.get("type") == "result"]
        self._result = self._last("result")

    def judge_reply(self, has_schema: bool) -> Reply:
        self._raise_for_failure()
        self._raise_if_uninstructed(has_schema)
        if any(text.startswith(_ASKS_FOR_THE_REST) for text, _ in self._transcript.host_prompts()):
            raise self._cut_off()  # a judge that goes on may give only its remaining verdicts
        self._raise_if_broken()
        structured = self._result.get("structured_output")
        if structured is not None:
            return self._reply(json.dumps(structured, ensure_ascii=False))
        self._raise_if_blank()
        return self._reply(self._text)

    def agent_result(self, command: str, folder: Path, offline: bool) -> AgentResult:
        """`command` is the one that invoked the skill, if any. `folder` is the workspace."""
        failure = raised_by(
            self._raise_for_failure, self._raise_for_fork, partial(self._raise_if_idle, command)
        )
        reply, messages = self._reply(self._text), self._transcript.messages
        if reply.text.strip() and not failure:  # a forked skill's answer is only in the result
            is_shown = "".join(messages[-1:]).split() == reply.text.split()
            messages = [*(messages[:-1] if is_shown else messages), reply.text]
        return AgentResult(
            text=reply.text,
            messages=messages,
            calls=self._transcript.calls(folder, offline),
            failure=failure,
            flaw=failure or raised_by(self._raise_if_broken, self._raise_if_blank),
            model=reply.model,
            usage=reply.usage,
            out_of_turns=self._result.get("subtype") == "error_max_turns",
        )

    @property
    def _text(self) -> str:
        """Some versions report only the last block of the last message."""
        text, last = str(self._result.get("result") or ""), "".join(self._transcript.messages[-1:])
        return last if text.strip() and last.endswith(text) else text

    def _last(self, kind: str) -> dict[str, Any]:
        return next((event for event in reversed(self._events) if event.get("type") == kind), {})

    def _said(self) -> str:
        errors = "; ".join(map(str, self._result.get("errors") or []))
        text = self._result.get("result") or errors or self._done.complaint
        return excerpt(str(text), self._keys) or f"exit code {self._done.code}"

    def raise_for_start(self, command: str, servers: Iterable[str], has_managed: bool) -> None:
        """Raises unless the skill, its plugin and its `servers` were loaded.

        With `has_managed`, the host also lists a company's servers, which the skill is not offered.
        """
        start = next((event for event in self._events if event.get("subtype") == "init"), None)
        if start is None:
            return
        for error in start.get("plugin_errors") or ():
            reason = excerpt(str(error.get("message"))).rstrip(".")
            raise AissertError(f"claude: {reason}. So it did not load the skill whole. {_VALIDATE}")
        loaded = [*start.get("skills", []), *start.get("slash_commands", [])]
        if command and command not in loaded:
            raise AissertError(f"Claude Code did not load the skill /{command}. {_VALIDATE}")
        wanted = dict.fromkeys(servers, "not loaded")  # one with unsound settings is not listed
        listed = {s.get("name"): s.get("status") for s in start.get("mcp_servers", [])}
        for name, status in (wanted | listed).items():
            if status != "connected" and (name in wanted or not has_managed):
                raise AissertError(
                    f'The MCP server "{name}" is down ({status}). '
                    'Check its settings under "mcp", and that it starts.'
                )

    def _raise_if_uninstructed(self, has_schema: bool) -> None:
        """A judge that was not given its system prompt would still answer."""
        is_accepted = self._last("control_response").get("response", {}).get("subtype") == "success"
        starts = (event for event in self._events if event.get("subtype") == "init")
        tools = [tool for start in starts for tool in start.get("tools", [])]
        if not is_accepted or (has_schema and "StructuredOutput" not in tools):
            raise AissertError(
                f"claude: did not take a judge's prompt and schema. Update it {_TESTED}."
            )

    def _raise_for_fork(self) -> None:
        """When a skill with `context: fork` fails, its error is reported as a good result."""
        ends = (event for event in self._events if event.get("subtype") == "task_notification")
        if self._result.get("num_turns") == 0 and any(
            end.get("status") == "failed" and not end.get("tool_use_id") for end in ends
        ):
            raise AttemptFailed(f"claude: {self._said()}", usage=self._usage())

    def _raise_if_idle(self, command: str) -> None:
        if self._result.get("modelUsage") or self._transcript.models:
            return
        if not command:
            raise AttemptFailed(f"Claude Code called no model: {self._said()}")
        raise AissertError(
            f"Claude Code did not run the skill /{command}: {self._said()} "
            'If it runs shell commands, add "Bash" to "tools".'
        )

    def _raise_for_failure(self) -> None:
        if self._done.code == 0 and self._result and not self._result.get("is_error"):
            return
        if not self._events and self._done.code > 0:
            raise AissertError(
                f"claude: did not start: {self._said()} Mend that, or update Claude Code {_TESTED}."
            )
        last, status = self._last("assistant"), self._result.get("api_error_status") or 0
        mend = _HOPELESS.get(last.get("api_error", "")) or _HOPELESS.get(last.get("error", ""))
        limit = self._last("rate_limit_event").get("rate_limit_info") or {}
        if status == 429 and limit.get("status") == "rejected" and limit.get("rateLimitType"):
            mend = _REFILL  # a plan's limit, which older versions report like a busy service
        if mend or status in (401, 403):
            raise AissertError(f"claude: {self._said().rstrip('.')}. {mend or _LOG_IN}")
        if "sandbox" in self._said().lower() and not last:
            raise no_sandbox(self._said())
        if last.get("error") in _TOO_LONG or last.get("api_error") in _TOO_LONG:
            raise self._cut_off()
        if status == 429 or status >= 500:
            raise Busy(self._said())
        if self._result.get("subtype") == "error_max_turns":
            cause = 'the skill ran out of turns. Raise "max_turns" in manifest.json.'
            raise AttemptFailed(cause, usage=self._usage())
        raise AttemptFailed(self._said(), usage=self._usage())

    def _raise_if_broken(self) -> None:
        """Only an ending that is known to be normal passes."""
        for text, is_resumed in self._transcript.host_prompts():
            if is_resumed and text.startswith(_ASKS_FOR_THE_REST):
                raise self._cut_off()
            if is_resumed:
                said = (
                    f'said "{excerpt(text.partition(". ")[0])}"' if text else "asked for the rest"
                )
                cause = f"the reply was cut off: Claude Code {said}."
                raise AttemptFailed(cause, usage=self._usage())
        for result in self._results:
            reason = result.get("stop_reason")
            if reason in _TOO_LONG:
                raise self._cut_off()
            ends_in_a_call = "structured_output" in result or _is_hooks_doing(result)
            is_forked = result.get("num_turns") == 0  # the host then gives no stop reason
            if not (
                reason in _NORMAL_STOPS or (reason == "tool_use" and ends_in_a_call) or is_forked
            ):
                cause = f"the reply was cut off: its stop reason is {reason or 'missing'}."
                raise AttemptFailed(cause, usage=self._usage())

    def _raise_if_blank(self) -> None:
        if not (self._text.strip() or _is_hooks_doing(self._result)):
            raise AttemptFailed("the reply was empty.", usage=self._usage())

    def _cut_off(self) -> CutOff:
        cause = "the reply was cut off. Raise CLAUDE_CODE_MAX_OUTPUT_TOKENS."
        return CutOff(cause, usage=self._usage())

    def _reply(self, text: str) -> Reply:
        # `modelUsage` names the model that was asked for; a message names the one that answered.
        models = self._transcript.models or list(self._result.get("modelUsage") or {})
        return Reply(text, models[-1] if models else None, self._usage())

    def _usage(self) -> Usage:
        """Each result counts its own tokens, and the cost of all."""
        counts = [result["usage"] for result in self._results if result.get("usage")]
        if not counts:
            return Usage()
        read = sum(count.get(name) or 0 for count in counts for name in _TOKENS_IN)
        written = sum(count.get("output_tokens") or 0 for count in counts)
        return Usage(read, written, self._result.get("total_cost_usd"))
