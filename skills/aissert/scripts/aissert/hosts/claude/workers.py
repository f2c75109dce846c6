"""Starts one `claude -p` for each job, in a folder of its own."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.attempt import timed_out
from ...core.files import write
from ...core.process import Children
from ...core.request import Reply, Request
from ...core.watchdog import scratch_folder
from ...core.workspace import Workspace
from ..stage import Stage
from . import recipe
from .install import Install
from .stream import ClaudeStream

_NO_INLINING = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}  # or "@path" in a prompt inlines that file


class ClaudeBackend:
    def __init__(self, install: Install, model: str | None) -> None:
        self._install, self._model = install, model or install.model
        self._children = Children()

    def call(self, job: Request, timeout: float) -> Reply:
        with scratch_folder() as scratch:
            (scratch / "workspace").mkdir()
            if job.workspace:
                return self._run_skill(job.prompt, job.workspace, scratch, timeout)
            return self._ask(job, scratch, timeout)

    def close(self) -> None:
        self._children.end_all()

    def _ask(self, job: Request, scratch: Path, timeout: float) -> Reply:
        write(scratch / "system.md", job.system)
        flags = ["--safe-mode", "--tools", "", "--disable-slash-commands"]
        flags += ["--system-prompt-file", str(scratch / "system.md")]
        if job.schema:
            flags += ["--json-schema", json.dumps(job.schema, separators=(",", ":"))]
        return self._start(flags, {}, {}, job.prompt, scratch, timeout).judge_reply()

    def _run_skill(self, text: str, workspace: Workspace, scratch: Path, timeout: float) -> Reply:
        skill, agent_config, stage = (
            workspace.skill,
            workspace.agent_config,
            Stage(workspace, scratch),
        )
        plugins, command = [], ""
        if skill:
            copy, command = recipe.mount_as_plugin(skill, scratch / "plugin", invoked=True)
            plugins.append(copy)
        flags, settings = recipe.agent_flags(stage, plugins), recipe.confinement(stage, plugins)
        prompt = f"/{command} {text}" if skill else text
        flags += ["--disable-slash-commands"] * (not skill)
        stream = self._start(
            flags, settings, agent_config.env, prompt, scratch, timeout, agent_config.mcp
        )
        reply = stream.target_reply(command)
        evidence = stage.observe(stream.calls(stage.folder), self._children, timeout, reply.usage)
        return replace(reply, evidence=evidence)

    def _start(
        self,
        flags: Sequence[str],
        settings: Mapping[str, Any],
        env: Mapping[str, str],
        prompt: str,
        scratch: Path,
        timeout: float,
        servers: Iterable[str] = (),
    ) -> ClaudeStream:
        install = self._install
        command = recipe.command(install, self._model, flags, settings)
        full_env = {**install.env, **env, **recipe.ENV, **_NO_INLINING}
        done = self._children.run(command, prompt, timeout, scratch / "workspace", full_env)
        if done.timed_out:
            raise timed_out(timeout)
        return ClaudeStream(done, install.keys, servers)
