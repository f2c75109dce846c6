"""Runs the user's program once for each request: JSON on its stdin, the reply on its stdout."""

from __future__ import annotations

import json
import os

from ...core.attempt import MOST_REPLY, timed_out
from ...core.process import Children, Finished
from ...core.request import Reply, Request
from ..base import Host, HostSettings
from ..session import AgentResult, Launch, Session
from ..stage import Stage
from .output import final_text


class CommandHost(Host):
    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._children = Children()

    def complete(self, request: Request, timeout: float) -> Reply:
        env = {**os.environ, **(request.workspace.agent_config.env if request.workspace else {})}
        command, folder = self.settings.command, self.settings.folder
        done = self._children.run(command, _line(request), timeout, folder, env, MOST_REPLY)
        if done.timed_out:
            raise timed_out(timeout)
        return Reply(final_text(done))

    def open(self, stage: Stage) -> Session:
        if stage.workspace.session is None:
            return CommandSession(stage, self._children, self.settings)
        from .own_agent import OwnAgentSession

        return OwnAgentSession(stage, self._children, self.settings)

    def close(self) -> None:
        self._children.end_all()


class CommandSession(Session):
    """The program runs where it always does, and finds the workspace in AISSERT_WORKSPACE."""

    def __init__(self, stage: Stage, children: Children, settings: HostSettings) -> None:
        super().__init__(stage, children)
        self._settings = settings

    def launch(self, request: Request) -> Launch:
        settings, told = self._settings, {"AISSERT_WORKSPACE": str(self.stage.folder)}
        return Launch(settings.command, _line(request), os.environ, told, settings.folder)

    def read(self, done: Finished) -> AgentResult:
        text = final_text(done)
        return AgentResult(text, [text] if text.strip() else [])


def _line(request: Request) -> str:
    return json.dumps(request.public()) + "\n"
