"""Codex as the agent of one trial of a skill, in the home that the run's workers share."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.homes import codex_home
from ...core.process import Children, Finished
from ...core.request import Reply, Request
from ..session import AgentResult, Launch, Session
from ..stage import Stage
from . import homes, recipe
from .stream import CodexStream
from .thread import Thread
from .workers import CodexWorkers, Isolation, mount_in


class CodexSession(Session):
    def __init__(self, stage: Stage, children: Children, workers: CodexWorkers) -> None:
        super().__init__(stage, children)
        if stage.workspace.skill:
            workers.require_loadable(stage.workspace.skill)
        self._workers, self._isolation = workers, workers.isolation()
        self._has_started, self._thread = False, Thread()

    def send(self, request: Request, timeout: float) -> Reply:
        def attempt(isolation: Isolation) -> Reply:
            if self._has_started:  # a refused try may have changed files
                self.stage.reset()
            self._has_started, self._isolation = True, isolation
            return Session.send(self, request, timeout)

        if self._turns:  # the thread is in the home that its first turn had
            return super().send(request, timeout)
        return self._workers.with_fallback(attempt, is_judge=False)

    def launch(self, request: Request) -> Launch:
        workspace, workers, prompt = self.stage.workspace, self._workers, request.prompt
        if workspace.skill:
            prompt = f"{mount_in(self.stage.folder, workspace.skill)} {prompt}"
            self.copies[workspace.skill.root] = self.stage.folder / ".agents"
        servers, secrets = recipe.mcp_servers(self.stage.servers())
        flags = [*recipe.confinement(workspace), *servers, "--json"]
        env = workers.environment(self._isolation, is_judge=False)
        env = {**env, **homes.temporary_files(self.stage.scratch)}
        return Launch(recipe.command(workers.program, workers.model, flags), prompt, env, secrets)

    def go_on(self, first: Launch, request: Request) -> Launch:
        return self._thread.resumed(first, request)

    def read(self, done: Finished) -> AgentResult:
        isolation = self._isolation
        env = self._workers.environment(isolation, is_judge=False)
        home = Path(env["CODEX_HOME"]) if isolation.private else codex_home()
        result = self._thread.read(CodexStream(done), home, self.stage.folder, self.is_offline)
        return replace(result, model=self._workers.model, notes=isolation.notes(is_judge=False))
