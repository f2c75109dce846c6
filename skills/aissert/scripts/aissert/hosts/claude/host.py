"""Starts one `claude -p` for each request, in a folder of its own."""

from __future__ import annotations

import json
import os
import shutil
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from ...core.attempt import AttemptFailed
from ...core.errors import AissertError
from ...core.files import write
from ...core.process import Children
from ...core.request import Reply, Request
from ...core.watchdog import scratch_folder
from ..base import PROBE, AgentHost, HostSettings
from ..scripted.turns import Turn
from ..session import Session
from ..stage import Stage
from .install import Install, scripted_install, user_install
from .judges import ClaudeJudges
from .session import ClaudeSession
from .support import SETUP_SECONDS, Support, ask_support

_PLANTED = "aissert-planted-text"
_SCHEMA = {"type": "object", "properties": {"word": {"type": "string"}}}
_INERT_TOOLS = {"StructuredOutput", "DeferredToolPlaceholder"}


class ClaudeHost(AgentHost):
    """Reads the user's settings on first need, which a scripted session never has."""

    title = "Claude Code"
    program_variable = "AISSERT_CLAUDE"

    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._program = self.require_program(settings.name)
        self._children, self._guard = Children(), threading.Lock()
        self._judges: ClaudeJudges | None = None
        self._asking = threading.Lock()
        self._known: Support | None = None
        self._is_closed = False

    @classmethod
    def find_program(cls) -> str | None:
        if chosen := os.environ.get(cls.program_variable):
            return shutil.which(chosen)
        parent = os.environ.get("CLAUDE_CODE_EXECPATH", "claude")
        return shutil.which("claude") or shutil.which(parent)

    @classmethod
    def check(cls, settings: HostSettings) -> None:
        user_install(cls.require_program(settings.name), settings.folder, settings.model)

    @cached_property
    def _install(self) -> Install:
        return user_install(self._program, self.settings.folder, self.settings.model)

    def _support(self, install: Install) -> Support:
        """Asked once in a run."""
        with self._asking:
            self._known = self._known or ask_support(install, self._children)
            return self._known

    def _adapted(self, install: Install) -> Install:
        return replace(install, refused=self._support(install).refused)

    def model_name(self) -> str:
        return self._support(self._install).model

    def complete(self, request: Request, timeout: float) -> Reply:
        install = self._adapted(self._install)
        with self._guard:
            if self._is_closed:
                raise AttemptFailed("was stopped with the run.")
            judges = self._judges = self._judges or ClaudeJudges(install)
        return judges.ask(request, timeout)

    def open(self, stage: Stage) -> Session:
        def install_for(scripted_url: str) -> Install:
            if not scripted_url:
                return self._adapted(self._install)
            install = scripted_install(self._program, stage.scratch / "home", scripted_url)
            return self._adapted(replace(install, model=self.settings.model))

        return ClaudeSession(stage, self._children, install_for)

    def close(self) -> None:
        self._children.end_all()
        with self._guard:
            self._is_closed = True
        if self._judges:
            self._judges.close()

    def describe_login(self) -> str:
        command, install = [self._program, "auth", "status"], self._install
        if "apiKeyHelper" in install.settings:
            return "has an apiKeyHelper"
        if self._children.run(command, "", SETUP_SECONDS, env=install.env).code:
            raise AissertError("not logged in. Run `claude auth login`, or set ANTHROPIC_API_KEY.")
        return "logged in"

    def weaknesses(self) -> Sequence[str]:
        """Asks a scripted model, from a scratch home with planted memory, and sees what is sent."""
        from ..scripted.server import ScriptedModel  # an HTTP server is slow to import

        with scratch_folder() as home, ScriptedModel(lambda _: Turn("ok")) as server:
            memory = home / ".claude" / "CLAUDE.md"
            write(memory, _PLANTED)
            probe = replace(PROBE, instruction=f"{PROBE.prompt} @{memory}", schema=_SCHEMA)
            install = scripted_install(self._program, home, server.url)
            with closing(ClaudeJudges(self._adapted(install))) as judges:
                judges.ask(probe, SETUP_SECONDS)
        found = []
        if tools := {tool for request in server.requests for tool in request.tools} - _INERT_TOOLS:
            found.append(f"A judge is offered tools: {', '.join(sorted(tools))}.")
        if any(_PLANTED in json.dumps(request.body) for request in server.requests):
            found.append("A judge is shown the user's memory, or a file that its prompt names.")
        if not all(PROBE.system in request.system for request in server.requests):
            found.append("A judge is not given its system prompt.")
        return found
