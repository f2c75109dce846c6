"""Finds, in an agent's tool calls, the faults of the harness that would pass for the skill's."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.evidence import MCP_PREFIX, RUN, ToolUse
from ..core.request import Usage
from ..core.secrets import excerpt
from .stage import Stage

_SERVER_GONE = re.compile(
    r"Connection closed|Transport (closed|send error)|not connected|"
    r"\A(Error POSTing to endpoint|ECONN(RESET|REFUSED): )",
    re.IGNORECASE,
)
_NO_SANDBOX = re.compile(
    r"^(bwrap: |apply-seccomp: |sandbox-exec: |The sandbox couldn't start|"
    r"Sandbox is required but failed).*",
    re.MULTILINE,
)


def no_sandbox(cause: str) -> AissertError:
    return AissertError(
        f"The host's sandbox cannot start ({excerpt(cause)}), and a shell runs only in it. "
        "On Linux, install bubblewrap and socat, and allow unprivileged user namespaces "
        "(on Ubuntu 24.04: sysctl kernel.apparmor_restrict_unprivileged_userns=0)."
    )


def raise_for_faults(stage: Stage, calls: Sequence[ToolUse], usage: Usage) -> None:
    """Raises if an MCP server or the sandbox let the agent down."""
    for missed in stage.scratch.glob("mcp/*.missed"):
        call = excerpt(missed.read_text(encoding="utf-8"))
        cause = f'the MCP server "{missed.stem}" has no canned reply for {call}.'
        raise AttemptFailed(f'{cause} Add one to its "replies".', usage=usage)
    servers = stage.workspace.agent_config.mcp.items()
    real = tuple(f"{MCP_PREFIX}{name}__" for name, server in servers if "tools" not in server)
    for use in calls:
        if use.tool == RUN and use.error and (said := _NO_SANDBOX.search(use.result)):
            raise no_sandbox(said[0])
        if use.tool.startswith(real) and use.error and _SERVER_GONE.search(use.result):
            cause = f"{use.tool}: its MCP server went down ({excerpt(use.result)})."
            raise AttemptFailed(f"{cause} Check it.", usage=usage)
