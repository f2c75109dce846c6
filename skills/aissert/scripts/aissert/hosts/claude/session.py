"""Claude Code as the agent of a scenario or a trigger query."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...core.evidence import READ, RUN, WRITE
from ...core.process import Children, Finished
from ...core.session import SessionSpec, Step
from ..mount import places_of
from ..scripted.turns import ModelRequest, ToolCall, Turn
from ..sessions import AgentResult, Launch
from ..stage import Stage
from . import recipe
from .install import find_install, scripted_install
from .stream import ClaudeStream, skills_picked


class ClaudeAgent:
    def __init__(self, program: str, model: str, stage: Stage, session: SessionSpec) -> None:
        self._program, self._model, self._stage, self._session = program, model, stage, session
        self._keys: list[str] = []
        self._plugins: dict[Path, Path] = {}
        self._labels: dict[str, str] = {}
        self._invoked = ""
        self.places: dict[str, str] = {}
        for skill in filter(None, (stage.workspace.skill, *session.loaded)):
            if skill.root not in self._plugins:
                invoked = skill is stage.workspace.skill
                place = stage.scratch / "plugins" / str(len(self._plugins))
                copy, command = recipe.mount_as_plugin(skill, place, invoked)
                self._plugins[skill.root], self._labels[command] = copy, skill.label
                self._invoked = command if invoked else self._invoked
                self.places = places_of(skill, copy) | self.places

    def launch(self, task: str, url: str | None, children: Children) -> Launch:
        stage, session, plugins = self._stage, self._session, list(self._plugins.values())
        home = stage.scratch / "home"
        install = scripted_install(self._program, home, url) if url else find_install()
        self._keys = install.keys
        flags = recipe.agent_flags(stage, plugins, max(recipe.MAX_TURNS, len(session.script) + 1))
        settings = recipe.confinement(stage, plugins, own_grants=not session.sought)
        if session.sought:  # the host may ship a skill of the same name
            settings["skillOverrides"] = {session.sought.name: "off"}
        env = {**install.env, **recipe.ENV}
        env.pop("CLAUDE_CODE_DISABLE_ATTACHMENTS", None)  # it would hide the list of skills
        command = recipe.command(install, self._model or install.model, flags, settings)
        return Launch(command, f"/{self._invoked} {task}" if self._invoked else task, env)

    def call_for(self, step: Step, request: ModelRequest) -> ToolCall:
        path = str(self._stage.folder / step.target)
        return {
            READ: ToolCall("Read", {"file_path": path}),
            WRITE: ToolCall("Write", {"file_path": path, "content": step.text}),
            RUN: ToolCall("Bash", {"command": step.target}),
        }.get(step.action, ToolCall(step.target, step.arguments))

    def aside(self, request: ModelRequest) -> Turn | None:
        return None if request.tools else Turn("ok")

    def picked(self, output: bytes) -> tuple[str, ...]:
        return tuple(self._labels.get(name, name) for name in skills_picked(output))

    def account(self, done: Finished, requests: Sequence[ModelRequest]) -> AgentResult:
        stream = ClaudeStream(done, self._keys, self._stage.workspace.agent_config.mcp)
        return stream.account(self._invoked, self._stage.folder)
