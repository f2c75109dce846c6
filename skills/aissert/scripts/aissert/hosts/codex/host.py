"""Starts one `codex exec` for each request, in a folder of its own."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence

from ...core.errors import AissertError
from ...core.homes import codex_home
from ...core.process import Children
from ...core.request import Reply, Request
from ..base import AgentHost, HostSettings
from ..session import Session
from ..stage import Stage
from .config import env_file, read_config
from .session import CodexSession
from .watched import WatchedCodexSession
from .workers import SETUP_SECONDS, CodexWorkers


class CodexHost(AgentHost):
    title = "Codex"
    program_variable = "AISSERT_CODEX"

    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._program, self._children = self.require_program(settings.name), Children()
        self._workers = CodexWorkers(self._program, settings.model, self._children)

    @classmethod
    def find_program(cls) -> str | None:
        return shutil.which(os.environ.get(cls.program_variable) or "codex")

    @classmethod
    def check(cls, settings: HostSettings) -> None:
        cls.require_program(settings.name)
        read_config(codex_home())

    def model_name(self) -> str:
        self._workers.isolation()
        return self._workers.model or ""

    def complete(self, request: Request, timeout: float) -> Reply:
        return self._workers.with_fallback(
            lambda isolation: self._workers.judge(request, isolation, timeout), is_judge=True
        )

    def open(self, stage: Stage) -> Session:
        if session := stage.workspace.session:
            model = self.settings.model if session.script else self.model_name()
            return WatchedCodexSession(stage, self._children, self._program, model)
        return CodexSession(stage, self._children, self._workers)

    def close(self) -> None:
        self._children.end_all()
        self._workers.close()

    def describe_login(self) -> str:
        config = read_config(codex_home())
        provider = config.values.get("model_provider", "openai")
        variable = config.values.get(f"model_providers.{provider}.env_key")
        if variable and not {**os.environ, **env_file(codex_home())}.get(variable):
            raise AissertError(f"the provider {provider} needs {variable}. Set it.")
        if provider != "openai" or os.environ.get("CODEX_API_KEY"):
            return f"uses the provider {provider}"
        if self._children.run([self._program, "login", "status"], "", SETUP_SECONDS).code:
            raise AissertError("not logged in. Run `codex login`.")
        return "logged in"

    def weaknesses(self) -> Sequence[str]:
        return self._workers.isolation().notes(is_judge=True)
