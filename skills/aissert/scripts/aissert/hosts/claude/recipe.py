"""The flags and settings that isolate a Claude Code worker, and confine a skill."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.evidence import MCP_PREFIX
from ...core.files import write
from ...core.workspace import FREE_TOOLS
from ...formats import frontmatter
from ...formats.text import read_text
from ..mount import denied_paths
from ..stage import Stage
from . import conversation
from .install import Install

_ISOLATED = (
    *("-p", "--setting-sources", "", "--strict-mcp-config", "--no-session-persistence"),
    *("--output-format", "stream-json", "--verbose"),
)
JUDGE_FLAGS = (
    *("--safe-mode", "--tools", "", "--disable-slash-commands"),
    *("--input-format", "stream-json"),
)
SESSION_FLAGS: tuple[str, ...] = (
    "--permission-prompts=none",
    "--forward-subagent-text",
    "--include-hook-events",
)
STRICT = "--strict-mcp-config"
# What stands in for each flag that an older version, or a company's managed-mcp.json, refuses.
OPTIONAL: dict[str, tuple[str, ...]] = {
    "--permission-prompts": (),
    "--forward-subagent-text": (),
    "--include-hook-events": (),
    STRICT: (f"--disallowedTools={MCP_PREFIX}*",),
}
ENV = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",  # the engine does the long waits, for all workers at once
    "DISABLE_AUTOUPDATER": "1",
}
NO_INLINING = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}  # or "@path" in a prompt inlines that file
MAX_TURNS = 20
# Offered even when not allowed: a skill that needs one then fails by name, and not by a low score.
_GUARDED_TOOLS = ("Bash", "WebFetch", "WebSearch")


def command(install: Install, flags: Sequence[str], settings: Mapping[str, Any]) -> list[str]:
    words = [install.program]
    for word in (*_ISOLATED, *flags):
        flag = word.partition("=")[0]
        words += OPTIONAL[flag] if flag in install.refused else [word]
    words += ["--settings", json.dumps({**install.settings, **settings})]
    return [*words, "--model", install.model] if install.model else words


def agent_flags(stage: Stage, plugins: Sequence[Path], max_turns: int) -> list[str]:
    agent_config = stage.workspace.agent_config
    named = (rule.partition("(")[0] for rule in agent_config.tools)
    # --restricted holds the file tools to these folders, whatever the skill grants itself.
    flags = ["--restricted"]
    for plugin in map(str, plugins):
        flags += ["--plugin-dir", plugin, "--add-dir", plugin]
    offered, own = [*FREE_TOOLS, *_GUARDED_TOOLS, *named], SESSION_FLAGS
    if stage.workspace.conversation:  # with no one to prompt, the host would offer no questions
        offered, own = [*offered, conversation.ASK], (*conversation.FLAGS, *SESSION_FLAGS[1:])
    flags += ["--tools", ",".join(dict.fromkeys(offered)), "--permission-mode", "acceptEdits", *own]
    flags += ["--max-turns", str(agent_config.max_turns or max_turns)]
    if servers := stage.servers():
        typed = {name: {**server, "type": _transport(server)} for name, server in servers.items()}
        write(stage.scratch / "servers.json", json.dumps({"mcpServers": typed}))
        flags += ["--mcp-config", str(stage.scratch / "servers.json")]
    return flags


def _transport(server: Mapping[str, Any]) -> str:
    if "url" not in server:
        return "stdio"
    return "sse" if server.get("type") == "sse" else "http"


def confinement(stage: Stage, plugins: Sequence[Path], own_grants: bool) -> dict[str, Any]:
    """With `own_grants`, a shell that the skill allows itself is honoured, inside the sandbox."""
    agent_config, hidden = stage.workspace.agent_config, denied_paths(stage.workspace)
    permissions = {
        "allow": [*agent_config.tools, "Skill", *(MCP_PREFIX + name for name in agent_config.mcp)],
        "deny": [*(_rule("Edit", p) for p in plugins), *(_rule("Read", f) for f in hidden)],
    }
    granted = any(map(_grants_itself_a_shell, plugins))
    if (granted and own_grants) or any(r.partition("(")[0] == "Bash" for r in agent_config.tools):
        sandbox = {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "autoAllowBashIfSandboxed": False,  # or "Bash(git *)" would allow every command
            "filesystem": {
                "denyRead": list(map(str, hidden)),
                "allowWrite": list(map(str, stage.writable)),
            },
        }
        return {"permissions": permissions, "sandbox": sandbox}
    if granted:
        permissions["ask"] = ["Bash"]  # outranks the grant, and nobody is there to approve
    return {"permissions": permissions}


def own_rules(entry: Path, places: Mapping[str, str]) -> list[str]:
    """What a skill's `allowed-tools` grants, which the host honours for one turn only."""
    header = frontmatter.parse_header(read_text(entry), entry.name)
    given = header.data.get("allowed-tools") if header else None
    text = " ".join(map(str, given)) if isinstance(given, list) else str(given or "")
    for name, place in (("CLAUDE_SKILL_DIR", "SKILL"), ("CLAUDE_PLUGIN_ROOT", "PLUGIN")):
        text = text.replace(f"${{{name}}}", places.get(place, ""))
    return re.findall(r"[\w-]+(?:\((?:[^()]|\([^()]*\))*\))?", text)


def _grants_itself_a_shell(copy: Path) -> bool:
    """Whether a header or a hook could allow more than the host's read-only commands."""
    for path in copy.rglob("*.md"):
        header = frontmatter.split(path.read_text("utf-8-sig", "replace"))[0]
        if "Bash" in header or "hooks" in header:
            return True
    return (copy / "hooks").exists()


def _rule(tool: str, folder: Path) -> str:
    path = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())
    return f"{tool}(/{path})" if folder.is_file() else f"{tool}(/{path}/**)"
