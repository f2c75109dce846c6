"""A Codex session's tool calls, from its events and its log."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.denials import is_blocked
from ...core.evidence import MCP_PREFIX, ToolUse
from ..events import text_of
from ..tool_uses import tool_use
from .messages import Entry, Messages, said_in

REFUSED = re.compile(r"approval policy is|Rejected\(|patch rejected|blocked by PreToolUse hook")
_NO_SUCH_TOOL = "unsupported call"
_NEVER_RAN = re.compile(f"patch rejected|Command blocked by PreToolUse hook|{_NO_SUCH_TOOL}")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:$|\\n)", re.MULTILINE)
_FAILED = re.compile(r"""(Process exited with code |"exit_code": ?)-?[1-9]""")
_COMMAND_IN_A_SCRIPT = re.compile(
    r"""\bcmd["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1""", re.DOTALL
)
_ESCAPED = {"n": "\n", "t": "\t"}


@dataclass(frozen=True)
class CallReader:
    """`folder` is the workspace, and `offline` is whether its sandbox has no network."""

    messages: Messages
    folder: Path
    offline: bool = False

    def calls(self, items: Sequence[Entry], log: Sequence[Entry]) -> list[ToolUse]:
        """A call that the sandbox seemed to stop at once is in the log, and not in the events."""
        every = [
            replace(call, messages_before=self.messages.before_item(item))
            for item in items
            for call in self._of_item(item)
        ]
        merged, shown = list[ToolUse](), every
        for logged in self._of_log(log):
            twin = next((n for n, call in enumerate(shown, 1) if _is_same(call, logged)), 0)
            if _NEVER_RAN.match(logged.result):
                merged.append(logged)
            elif twin:
                merged, shown = merged + shown[:twin], shown[twin:]
            elif logged.error and not any(_is_retold(call, logged) for call in every):
                merged.append(logged)
        return sorted(merged + shown, key=lambda call: call.messages_before)

    def _is_denied(self, output: str, failed: bool) -> bool:
        is_hidden = failed and "permission denied" in output.lower()
        return is_hidden or is_blocked(output, failed, self.offline)

    def _of_item(self, item: Entry) -> Iterator[ToolUse]:
        kind, failed = item.get("type", ""), item.get("status") in ("failed", "declined")
        state = {
            "error": failed or bool(item.get("exit_code")),
            "denied": item.get("status") == "declined",
        }
        if kind == "command_execution":
            output = item.get("aggregated_output", "")
            state["denied"] |= self._is_denied(output, state["error"])
            yield tool_use(kind, {"command": item["command"]}, output, self.folder, **state)
        elif kind == "file_change":
            yield from (tool_use(kind, one, "", self.folder, **state) for one in item["changes"])
        elif kind == "mcp_tool_call":
            name = f"{MCP_PREFIX}{item['server']}__{item['tool']}"
            result = (item.get("error") or {}).get("message") or text_of(
                (item.get("result") or {}).get("content")
            )
            yield tool_use(name, item.get("arguments") or {}, result, self.folder, **state)
        elif kind == "web_search":
            yield tool_use(kind, {"query": item.get("query")}, "", self.folder, **state)

    def _of_log(self, log: Sequence[Entry]) -> Iterator[ToolUse]:
        answers = (entry for entry in log if entry.get("type", "").endswith("_call_output"))
        outputs = {entry.get("call_id"): text_of(entry.get("output")) for entry in answers}
        pieces = 0
        for entry in log:
            pieces += bool(said_in(entry))
            if entry.get("type") in ("function_call", "custom_tool_call"):
                for call in self._of_entry(entry, outputs.get(entry["call_id"], "")):
                    yield replace(call, messages_before=self.messages.after_pieces(pieces))

    def _of_entry(self, entry: Entry, result: str) -> Iterator[ToolUse]:
        server, text = entry.get("namespace") or "", entry.get("input", "")
        if result.startswith(_NO_SUCH_TOOL):
            name = f"{server}__{entry['name']}" if server.startswith(MCP_PREFIX) else entry["name"]
            yield tool_use(name, {}, result, self.folder, error=True, denied=False)
        if result.startswith(_NO_SUCH_TOOL) or server.startswith(MCP_PREFIX):
            return
        is_a_script = entry["name"] == "exec"  # in code mode; it may print only a command's output
        failed = bool(_FAILED.search(result))
        denied = bool(REFUSED.search(result)) or self._is_denied(result, failed or is_a_script)
        state = {"error": failed and not is_a_script, "denied": denied}
        patched = _PATCHED.findall(text)
        for path in patched:
            yield tool_use("file_change", {"path": path}, result, self.folder, **state)
        commands = _commands_in(text) if is_a_script else []
        with suppress(ValueError, LookupError, TypeError):
            commands = [json.loads(entry["arguments"])["cmd"]]
        for command in commands or ([text] if text and not patched else []):
            yield tool_use("command_execution", {"command": command}, result, self.folder, **state)


def _commands_in(script: str) -> list[str]:
    return [
        re.sub(r"\\(.)", lambda escape: _ESCAPED.get(escape[1], escape[1]), literal)
        for _, literal in _COMMAND_IN_A_SCRIPT.findall(script)
    ]


def _is_same(call: ToolUse, logged: ToolUse) -> bool:
    return (call.target, call.messages_before) == (logged.target, logged.messages_before)


def _is_retold(call: ToolUse, logged: ToolUse) -> bool:
    """Whether the log's trouble is only that of a call in the events, under another wording."""
    said = call.result.strip()
    is_troubled = call.error or is_blocked(said, failed=True, offline=True) or "denied" in said
    forms = (said, json.dumps(said, ensure_ascii=False)[1:-1])
    return bool(said) and is_troubled and any(form in logged.result for form in forms)
