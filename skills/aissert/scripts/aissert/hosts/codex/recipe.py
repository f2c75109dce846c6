"""The settings that isolate a Codex worker. They drift between versions, so they are rehearsed."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...core.files import write
from ...core.request import Request, all_required
from ...core.session import SessionSpec
from ...core.workspace import Workspace
from ..mount import denied_paths

_OFF_FOR_ALL = ("apps", "plugins", "hooks", "memories", "unbounded_connection_retries")
_OFF_FOR_JUDGES = (
    *("shell_tool", "view_image", "goals", "image_generation", "tool_suggest"),
    *("shell_snapshot", "incremental_tools"),
)

# For a private home's config.toml, where an unknown key is harmless; after -c it is fatal.
EVERY_WORKER = (
    *(f"features.{feature}=false" for feature in _OFF_FOR_ALL),
    "analytics.enabled=false",
    "skills.bundled.enabled=false",
)
NO_TOOLS = (
    *(f"features.{feature}=false" for feature in _OFF_FOR_JUDGES),
    "agents.enabled=false",
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "include_apps_instructions=false",
    "include_collaboration_mode_instructions=false",
)
_TOOL_LESS_MODEL: dict[str, object] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def toml(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)


def overrides(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


def command(program: str, model: str | None, flags: Sequence[str]) -> list[str]:
    always = overrides('approval_policy="never"', "project_root_markers=[]")
    chosen = ["-m", model] if model else []
    return [
        program,
        "exec",
        "--skip-git-repo-check",
        "--ignore-rules",
        *always,
        *chosen,
        *flags,
        "-",
    ]


def judge_flags(request: Request, is_tool_less: bool, scratch: Path) -> list[str]:
    write(scratch / "system.md", request.system)
    if is_tool_less:
        system = f"model_instructions_file={toml(scratch / 'system.md')}"
    else:
        system = f"developer_instructions={toml(request.system)}"
    flags = ["-s", "read-only"]
    flags += overrides(system, 'web_search="disabled"', "project_doc_max_bytes=0")
    if request.schema:
        write(scratch / "schema.json", json.dumps(all_required(request.schema)))
        flags += ["--output-schema", str(scratch / "schema.json")]
    return flags


def session_settings(session: SessionSpec, has_plugins: bool) -> list[str]:
    settings = dict(setting.split("=") for setting in EVERY_WORKER)
    settings["allow_login_shell"] = "false"  # its profile would take the fixtures off PATH
    if has_plugins:
        settings |= {"features.plugins": "true", "features.hooks": "true"}
        settings["features.remote_plugin"] = "false"
    if session.sought:  # Codex's own skills compete too
        settings["skills.bundled.enabled"] = "true"
    if session.describe:
        settings["features.omit_skill_descriptions"] = "false"
    return [f"{key}={value}" for key, value in settings.items()]


def invocation(name: str, entry: str) -> str:
    """The link that invokes this copy of a skill and no namesake. Only its path matters."""
    return f"[${re.sub(r'[^A-Za-z0-9_:-]', '-', name)}]({entry})"


def tool_less_catalog(listing: bytes, has_a_plan: bool) -> str | None:
    """The model catalog forces some tools on, whatever the settings say.

    With `has_a_plan`, a rehearsal, which has no login, may choose a ChatGPT plan's models too.
    """
    changes = _TOOL_LESS_MODEL | ({"supported_in_api": True} if has_a_plan else {})
    try:
        catalog = json.loads(listing)
        return json.dumps({**catalog, "models": [m | changes for m in catalog["models"]]})
    except (ValueError, LookupError, TypeError):
        return None


def confinement(workspace: Workspace, writable: Sequence[Path] = ()) -> Sequence[str]:
    """Codex's usual sandbox may read everywhere, so the answers are denied by name."""
    tools = {rule.partition("(")[0] for rule in workspace.agent_config.tools}
    denied = (f'{toml(folder)}="deny"' for folder in denied_paths(workspace) if folder.exists())
    places = ",".join(('":slash_tmp"="read"', *denied, *(f'{toml(p)}="write"' for p in writable)))
    network = ",network={enabled=true}" if "WebFetch" in tools else ""
    return overrides(
        'default_permissions="aissert"',
        f'permissions.aissert={{extends=":workspace",filesystem={{{places}}}{network}}}',
        f"web_search={toml('live' if 'WebSearch' in tools else 'disabled')}",
    )


def mcp_servers(servers: Mapping[str, Mapping[str, Any]]) -> tuple[list[str], dict[str, str]]:
    """Flags and variables. What may be a key goes by variable, since any user can see a flag."""
    settings: list[str] = []
    env: dict[str, str] = {}
    for name, server in servers.items():
        keys = {"required": "true", "default_tools_approval_mode": '"approve"'}
        if "url" in server:
            headers = []
            for header, value in server.get("headers", {}).items():
                variable = f"AISSERT_MCP_TOKEN_{len(env)}"
                env[variable] = value
                headers.append(f"{toml(header)}={toml(variable)}")
            keys |= {"url": toml(server["url"]), "env_http_headers": f"{{{','.join(headers)}}}"}
        else:
            for variable, value in server.get("env", {}).items():
                if env.setdefault(variable, value) != value:
                    raise AissertError(
                        f"mcp.{name}.env.{variable}: another server has another value for it, and "
                        "under Codex they share one. Rename it, or set it in the server's command."
                    )
            lists = {"args": server.get("args", []), "env_vars": server.get("env", {})}
            keys |= {key: f"[{','.join(map(toml, words))}]" for key, words in lists.items()}
            keys["command"] = toml(server["command"])
        settings += [f"mcp_servers.{name}.{key}={value}" for key, value in keys.items()]
    return overrides(*settings), env
