"""A Codex session's tool calls, from its events and its log."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.trace import MCP_PREFIX, ToolUse
from ..scripted.turns import text_of
from ..tool_uses import tool_use

_BLOCKED = re.compile(
    r"Read-only file system|Permission denied|Operation not permitted|"
    r"approval policy is|Rejected\(|patch rejected"
)


def calls_of(
    items: Sequence[Mapping[str, Any]], log: Sequence[Mapping[str, Any]], folder: Path
) -> list[ToolUse]:
    """A call that the sandbox stopped at once is missing from the events, but not from the log."""
    shown = [call for item in items for call in _of_item(item, folder)]
    merged: list[ToolUse] = []
    for logged in _of_log(log, folder):
        twin = next((call for call in shown if _is_same(call, logged)), None)
        if twin:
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
    entries = [line.get("payload") or {} for line in log]
    outputs = {
        e["call_id"]: text_of(e["output"])
        for e in entries
        if e.get("type", "").endswith("_call_output")
    }
    for entry in entries:
        if entry.get("type") in ("function_call", "custom_tool_call") and not entry.get(
            "namespace", ""
        ).startswith(MCP_PREFIX):
            result, command = outputs.get(entry["call_id"], ""), entry.get("input", "")
            with suppress(ValueError, LookupError, TypeError):
                command = json.loads(entry["arguments"])["cmd"]
            denied = bool(_BLOCKED.search(result))
            yield tool_use(
                "command_execution",
                {"command": command},
                result,
                folder,
                error=denied,
                denied=denied,
            )
