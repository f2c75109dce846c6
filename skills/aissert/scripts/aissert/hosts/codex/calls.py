"""A Codex session's tool calls, from its events and its log."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.evidence import MCP_PREFIX, ToolUse
from ..scripted.turns import text_of
from ..tool_uses import tool_use

_BLOCKED = re.compile(
    r"Read-only file system|Permission denied|Operation not permitted|"
    r"approval policy is|Rejected\(|patch rejected|blocked by PreToolUse hook"
)
_NO_SUCH_TOOL = "unsupported call"
_NEVER_RAN = re.compile(f"patch rejected|Command blocked by PreToolUse hook|{_NO_SUCH_TOOL}")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)


def calls_of(
    items: Sequence[Mapping[str, Any]], log: Sequence[Mapping[str, Any]], folder: Path
) -> list[ToolUse]:
    """A call that the sandbox stopped at once is missing from the events, but not from the log."""
    shown = [call for item in items for call in _of_item(item, folder)]
    merged: list[ToolUse] = []
    for logged in _of_log(log, folder):
        twin = next((call for call in shown if _is_same(call, logged)), None)
        if _NEVER_RAN.match(logged.result):
            merged.append(logged)
        elif twin:
            reached = shown.index(twin) + 1
            merged, shown = merged + shown[:reached], shown[reached:]
        elif logged.denied and not any(
            _is_same(call, logged) for call in merged[-1:] if not call.denied
        ):
            merged.append(logged)
    return merged + shown


def _is_same(call: ToolUse, logged: ToolUse) -> bool:
    """In code mode the log has only a script, and what it printed."""
    return call.target == logged.target or bool(_BLOCKED.search(call.result) and logged.denied)


def _of_item(item: Mapping[str, Any], folder: Path) -> Iterator[ToolUse]:
    kind, failed = item.get("type", ""), item.get("status") in ("failed", "declined")
    state = {
        "error": failed or bool(item.get("exit_code")),
        "denied": item.get("status") == "declined",
    }
    if kind == "command_execution":
        output = item.get("aggregated_output", "")
        state["denied"] |= state["error"] and bool(_BLOCKED.search(output))
        yield tool_use(kind, {"command": item["command"]}, output, folder, **state)
    elif kind == "file_change":
        yield from (tool_use(kind, change, "", folder, **state) for change in item["changes"])
    elif kind == "mcp_tool_call":
        name = f"{MCP_PREFIX}{item['server']}__{item['tool']}"
        result = (item.get("error") or {}).get("message") or text_of(
            (item.get("result") or {}).get("content")
        )
        yield tool_use(name, item.get("arguments") or {}, result, folder, **state)
    elif kind == "web_search":
        yield tool_use(kind, {"query": item.get("query")}, "", folder, **state)


def _of_log(log: Sequence[Mapping[str, Any]], folder: Path) -> Iterator[ToolUse]:
    outputs = {
        e["call_id"]: text_of(e["output"])
        for e in log
        if e.get("type", "").endswith("_call_output")
    }
    for entry in log:
        is_a_call = entry.get("type") in ("function_call", "custom_tool_call")
        if not is_a_call:
            continue
        result, text = outputs.get(entry["call_id"], ""), entry.get("input", "")
        server = entry.get("namespace") or ""
        if result.startswith(_NO_SUCH_TOOL):
            name = f"{server}__{entry['name']}" if server.startswith(MCP_PREFIX) else entry["name"]
            yield tool_use(name, {}, result, folder, error=True, denied=False)
        if result.startswith(_NO_SUCH_TOOL) or server.startswith(MCP_PREFIX):
            continue
        with suppress(ValueError, LookupError, TypeError):
            text = json.loads(entry["arguments"])["cmd"]
        denied = bool(_BLOCKED.search(result))
        patched = _PATCHED.findall(text) if entry["name"] == "apply_patch" else []
        for path in patched:
            yield tool_use(
                "file_change", {"path": path}, result, folder, error=False, denied=denied
            )
        if text and not patched:
            arguments = {"command": text}
            yield tool_use(
                "command_execution", arguments, result, folder, error=False, denied=denied
            )
