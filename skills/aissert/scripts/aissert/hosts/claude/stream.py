"""Reads a worker's event stream. Exit 0 and "success" prove little, so each trap is checked."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ...core.attempt import AttemptFailed, Busy
from ...core.errors import AissertError
from ...core.evidence import ToolUse
from ...core.process import Finished
from ...core.request import Reply, Usage
from ...core.secrets import excerpt
from ..events import json_lines
from ..faults import no_sandbox
from ..scripted.turns import text_of
from ..session import AgentResult, raised_by
from ..tool_uses import tool_use

_LOG_IN = "Log in with `claude auth login`, or set ANTHROPIC_API_KEY."
_TESTED = "(aissert is tested with 2.1.358)"
_REFILL = "Wait for the limit to reset, or add credit."
_HOPELESS = {
    "authentication_failed": _LOG_IN,
    "billing_error": _REFILL,
    "usage_limit_reached": _REFILL,
    "model_not_found": "Give another with --model or --judge-model.",
}
_BY_THE_SANDBOX = ("Read-only file system", "Operation not permitted")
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


def _is_blocked(tool: str, result: dict[str, Any]) -> bool:
    """The host lists what its permissions deny, but not what its sandbox stops."""
    failed = tool == "Bash" and bool(result.get("is_error"))
    return failed and any(sign in text_of(result.get("content")) for sign in _BY_THE_SANDBOX)


class ClaudeStream:
    def __init__(self, done: Finished, keys: Iterable[str], servers: Iterable[str] = ()) -> None:
        self._done, self._keys, self._servers = done, list(keys), list(servers)
        self._events = json_lines(done.stdout)
        self._result = self._last("result")

    def judge_reply(self, has_schema: bool) -> Reply:
        self._raise_for_failure()
        self._raise_if_uninstructed(has_schema)
        structured = self._result.get("structured_output")
        if structured is not None:
            return self._reply(json.dumps(structured, ensure_ascii=False))
        return self._reply(self._whole_text())

    def agent_result(self, command: str, folder: Path) -> AgentResult:
        """`command` is the one that invoked the skill, if any. `folder` is the workspace."""
        self._raise_for_start(command)
        for_failure, if_idle = self._raise_for_failure, partial(self._raise_if_idle, command)
        reply = self._reply(str(self._result.get("result") or ""))
        return AgentResult(
            text=reply.text,
            messages=self._messages(),
            calls=self._calls(folder),
            failure=raised_by(for_failure, if_idle),
            flaw=raised_by(for_failure, self._raise_if_denied, if_idle, self._whole_text),
            model=reply.model,
            usage=reply.usage,
            out_of_turns=self._result.get("subtype") == "error_max_turns",
        )

    def _own_messages(self) -> list[dict[str, Any]]:
        """The model's messages, a block at a time. Not a subagent's, nor one the host made up."""
        messages = (
            event.get("message", {})
            for event in self._events
            if event.get("type") == "assistant" and not event.get("parent_tool_use_id")
        )
        return [message for message in messages if message.get("model") != "<synthetic>"]

    def _messages(self) -> list[str]:
        blocks = (block for m in self._own_messages() for block in m.get("content") or ())
        texts = (str(block.get("text", "")) for block in blocks if block.get("type") == "text")
        return [text for text in texts if text.strip()]

    def _calls(self, folder: Path) -> list[ToolUse]:
        contents = (
            event.get("message", {}).get("content")
            for event in self._events
            if event.get("type") in ("assistant", "user")
        )
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        results = {b["tool_use_id"]: b for b in blocks if b.get("type") == "tool_result"}
        denied = {
            entry.get("tool_use_id") for entry in self._result.get("permission_denials") or []
        }
        return [
            tool_use(
                block["name"],
                block.get("input") or {},
                text_of(result.get("content")),
                folder,
                error=bool(result.get("is_error")),
                denied=block["id"] in denied or _is_blocked(block["name"], result),
            )
            for block in blocks
            if block.get("type") == "tool_use"
            for result in [results.get(block["id"], {"is_error": True})]
        ]

    def _last(self, kind: str) -> dict[str, Any]:
        return next((event for event in reversed(self._events) if event.get("type") == kind), {})

    def _said(self) -> str:
        errors = "; ".join(map(str, self._result.get("errors") or []))
        text = self._result.get("result") or errors or self._done.complaint
        return excerpt(str(text), self._keys) or f"exit code {self._done.code}"

    def _raise_for_start(self, command: str) -> None:
        starts = [event for event in self._events if event.get("subtype") == "init"]
        if command and starts and command not in starts[0].get("skills", []):
            raise AissertError(
                f"Claude Code did not load the skill /{command}. "
                "Run `claude plugin validate` on its folder, and mend what that reports."
            )
        for start in starts[:1]:  # one with unsound settings is left out of the list
            listed = {s.get("name"): s.get("status") for s in start.get("mcp_servers", [])}
            for name, status in (dict.fromkeys(self._servers, "not loaded") | listed).items():
                if status != "connected":
                    raise AissertError(
                        f'The MCP server "{name}" is down ({status}). '
                        'Check its settings under "mcp", and that it starts.'
                    )
        for error in starts[0].get("plugin_errors", []) if starts else ():
            raise AissertError(
                f"Claude Code did not load the whole plugin: {excerpt(str(error.get('message')))} "
                "Run `claude plugin validate` on its folder, and mend what that reports."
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

    def _raise_if_idle(self, command: str) -> None:
        if self._result.get("modelUsage"):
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
        if mend or status in (401, 403):
            raise AissertError(f"claude: {self._said().rstrip('.')}. {mend or _LOG_IN}")
        if "sandbox" in self._said().lower() and not last:
            raise no_sandbox(self._said())
        if status == 429 or status >= 500:
            raise Busy(self._said())
        if self._result.get("subtype") == "error_max_turns":
            cause = 'the skill ran out of turns. Raise "max_turns" in manifest.json.'
            raise AttemptFailed(cause, usage=self._usage())
        raise AttemptFailed(self._said(), usage=self._usage())

    def _whole_text(self) -> str:
        # After a cut the host asks for the rest, and then reports only that last piece.
        last_prompt = self._last("user")
        if last_prompt.get("isSynthetic") and "token limit" in json.dumps(last_prompt):
            raise AttemptFailed(
                "the reply was cut off. Raise CLAUDE_CODE_MAX_OUTPUT_TOKENS.", usage=self._usage()
            )
        text = str(self._result.get("result") or "")
        if not text.strip():
            raise AttemptFailed("the reply was empty.", usage=self._usage())
        return text

    def _raise_if_denied(self) -> None:
        if denials := self._result.get("permission_denials"):
            raise AttemptFailed(self._denied(denials[0]), usage=self._usage())

    def _denied(self, denial: dict[str, Any]) -> str:
        tool, arguments = denial.get("tool_name"), denial.get("tool_input") or {}
        if path := arguments.get("file_path") or arguments.get("path"):
            return (
                f'the skill was denied {tool} on {path}. Whatever "tools" allows, it may only '
                "read its own files and use its workspace: move what it needs into the skill."
            )
        return f'the skill was denied {tool}. Add "{tool}" to "tools" in manifest.json.'

    def _reply(self, text: str) -> Reply:
        # `modelUsage` names the model that was asked for; a message names the one that answered.
        models = [message["model"] for message in self._own_messages() if message.get("model")]
        models = models or list(self._result.get("modelUsage") or {})
        return Reply(text, models[-1] if models else None, self._usage())

    def _usage(self) -> Usage:
        counts = self._result.get("usage")
        if not counts:
            return Usage()
        tokens_in = sum(counts.get(name) or 0 for name in _TOKENS_IN)
        return Usage(tokens_in, counts.get("output_tokens"), self._result.get("total_cost_usd"))
