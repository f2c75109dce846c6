"""Finds the tools that checks name and that no call could be of, so that no check is decided so."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator

from ..core.evidence import MCP_PREFIX
from ..core.workspace import AgentConfig
from .trace_checks import CallPattern, ToolOrder, ToolSequence
from .vocabulary import Check

_OF_A_PLUGIN = f"{MCP_PREFIX}plugin_"


def lacking_tools(
    checks: Iterable[Check], host: str, tools: Iterable[str], config: AgentConfig
) -> list[str]:
    """A message for each tool that is neither among `tools` nor of one of the case's servers."""
    known, open_ended = list(tools), [_OF_A_PLUGIN]
    for name, server in config.mcp.items():
        lead = f"{MCP_PREFIX}{name}__"
        known += [lead + tool["name"] for tool in server.get("tools", ())]
        open_ended += [] if "tools" in server else [lead.lower()]
    spelled = {name.lower(): name for name in known}
    messages = []
    for check in checks:
        for name in dict.fromkeys(call.tool_name for call in _calls(check)):
            is_served = name.lower().startswith(tuple(open_ended)) and not {*"*|, "} & {*name}
            if not (is_served or name.lower() in spelled):
                close = difflib.get_close_matches(name.lower(), spelled, 1, 0.7)
                choices = f'"{spelled[close[0]]}"' if close else f"one of {', '.join(known)}"
                cause = f'names "{name}", a tool that is never seen here on {host}'
                messages.append(f'The oracle "{check.id}" {cause}. Write {choices}.')
    return messages


def _calls(check: Check) -> Iterator[CallPattern]:
    if isinstance(check.rule, CallPattern):
        yield check.rule
    elif isinstance(check.rule, ToolSequence):
        yield from check.rule.steps
    elif isinstance(check.rule, ToolOrder):
        yield from check.rule.calls
