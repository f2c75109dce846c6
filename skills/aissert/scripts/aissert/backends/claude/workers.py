"""Starts one `claude -p` for each job, in a folder of its own."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.backend import timed_out
from ...core.files import write
from ...core.job import Job, Reply
from ...core.process import Children
from ...core.skill import Skill
from ...core.trace import MCP_PREFIX
from ...core.workspace import Workspace
from ...formats import frontmatter
from ...formats.text import read_text
from ..mount import mount
from ..stage import Stage
from .install import Install
from .stream import Stream

_ISOLATED = (
    *("-p", "--setting-sources", "", "--strict-mcp-config", "--no-session-persistence"),
    *("--output-format", "stream-json", "--verbose"),
)
_ENV = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or "@path" in a prompt inlines that file
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",  # the engine does the long waits, for all workers at once
    "DISABLE_AUTOUPDATER": "1",
}
_FREE_TOOLS = ("Read", "Write", "Edit", "Glob", "Grep", "Skill", "Agent")
# Offered even when not allowed: a skill that needs one then fails by name, and not by a low score.
_GUARDED_TOOLS = ("Bash", "WebFetch", "WebSearch")
_MAX_TURNS = 20


class ClaudeBackend:
    def __init__(self, install: Install, model: str | None) -> None:
        self._install, self._model = install, model or install.model
        self._children = Children()

    def call(self, job: Job, timeout: float) -> Reply:
        with tempfile.TemporaryDirectory(prefix="aissert-") as name:
            scratch = Path(name).resolve()
            (scratch / "workspace").mkdir()
            if job.workspace:
                return self._run_skill(job.prompt, job.workspace, scratch, timeout)
            return self._ask(job, scratch, timeout)

    def close(self) -> None:
        self._children.end_all()

    def _ask(self, job: Job, scratch: Path, timeout: float) -> Reply:
        write(scratch / "system.md", job.system)
        flags = ["--safe-mode", "--tools", "", "--disable-slash-commands"]
        flags += ["--system-prompt-file", str(scratch / "system.md")]
        if job.schema:
            flags += ["--json-schema", json.dumps(job.schema, separators=(",", ":"))]
        return self._start(flags, {}, {}, job.prompt, scratch, timeout).judge_reply()

    def _run_skill(self, text: str, workspace: Workspace, scratch: Path, timeout: float) -> Reply:
        skill, allowance = workspace.skill, workspace.allowance
        copy, command = (
            _mount_as_plugin(skill, scratch / "plugin") if skill else (scratch / "none", "")
        )
        named = (rule.partition("(")[0] for rule in allowance.tools)
        tools = dict.fromkeys((*_FREE_TOOLS, *_GUARDED_TOOLS, *named))
        # --restricted holds the file tools to these two folders, whatever the skill grants itself.
        flags = ["--restricted", *["--plugin-dir", str(copy), "--add-dir", str(copy)] * bool(skill)]
        flags += ["--tools", ",".join(tools), "--permission-mode", "acceptEdits"]
        flags += ["--permission-prompts", "none"]
        flags += ["--max-turns", str(allowance.max_turns or _MAX_TURNS)]
        stage, settings = Stage(workspace, scratch), _confinement(workspace, copy)
        if servers := stage.servers():
            typed = {n: {"type": "http", **s} if "url" in s else s for n, s in servers.items()}
            write(scratch / "servers.json", json.dumps({"mcpServers": typed}))
            flags += ["--mcp-config", str(scratch / "servers.json")]
        prompt = f"/{command} {text}" if skill else text
        flags += ["--disable-slash-commands"] * (not skill)
        stream = self._start(flags, settings, allowance.env, prompt, scratch, timeout)
        reply = stream.target_reply(command)
        trace = stage.observe(stream.calls(stage.folder), self._children, timeout, reply.usage)
        return replace(reply, trace=trace)

    def _start(
        self,
        flags: Sequence[str],
        settings: Mapping[str, Any],
        env: Mapping[str, str],
        prompt: str,
        scratch: Path,
        timeout: float,
    ) -> Stream:
        install = self._install
        command = [install.program, *_ISOLATED, *flags]
        command += ["--settings", json.dumps({**install.login, **settings})]
        command += ["--model", self._model] if self._model else []
        full_env = {**install.env, **env, **_ENV}
        done = self._children.run(command, prompt, timeout, scratch / "workspace", full_env)
        if done.timed_out:
            raise timed_out(timeout)
        keys = (install.env.get(name, "") for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"))
        return Stream(done, keys)


def _mount_as_plugin(skill: Skill, copy: Path) -> tuple[Path, str]:
    """Mount the skill, and return the plugin's folder and the command that invokes it."""
    if skill.plugin is None:
        # The host takes a bare skill for a plugin named after its folder.
        name = re.sub(r"[^\w-]", "-", skill.name)
        entry = mount(skill, copy / name)
        return copy / name, f"{name}:{frontmatter.name_in(read_text(entry)) or name}"
    mount(skill, copy)
    manifest = copy / ".claude-plugin" / "plugin.json"
    if not manifest.exists():
        write(manifest, json.dumps({"name": skill.plugin}))
    return copy, f"{skill.plugin}:{skill.entry.parent.name}"


def _confinement(workspace: Workspace, copy: Path) -> dict[str, Any]:
    allowed = workspace.allowance.tools
    denied = [_rule("Edit", copy), *(_rule("Read", folder) for folder in workspace.hidden)]
    permissions = {
        "allow": [*allowed, *(MCP_PREFIX + name for name in workspace.allowance.mcp)],
        "deny": denied,
    }
    if any(rule.partition("(")[0] == "Bash" for rule in allowed):
        sandbox = {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "filesystem": {"denyRead": [str(folder) for folder in workspace.hidden]},
        }
        return {"permissions": permissions, "sandbox": sandbox}
    if _grants_itself_a_shell(copy):
        permissions["ask"] = ["Bash"]  # outranks the grant, and nobody is there to approve
    return {"permissions": permissions}


def _grants_itself_a_shell(copy: Path) -> bool:
    """Whether a header or a hook could allow more than the host's read-only commands."""
    for path in copy.rglob("*.md"):
        header = frontmatter.split(path.read_text("utf-8-sig", "replace"))[0]
        if "Bash" in header or "hooks" in header:
            return True
    return (copy / "hooks").exists()


def _rule(tool: str, folder: Path) -> str:
    path = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())
    return f"{tool}(/{path}/**)"
