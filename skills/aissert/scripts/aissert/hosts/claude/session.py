"""Claude Code as the agent of one trial."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ...core.errors import AissertError
from ...core.evidence import READ, RUN, WRITE
from ...core.process import Children, Finished
from ...core.request import Request
from ...core.session import Step
from ..mount import places_of
from ..scripted.turns import ModelRequest, ToolCall, Turn
from ..session import AgentResult, Launch
from ..stage import Stage
from ..watched import WatchableSession
from . import recipe
from .conversation import LiveClaude, conversation
from .install import Install
from .plugins import missing_dependencies, mount_as_plugin
from .stream import ClaudeStream, skills_picked


class ClaudeSession(WatchableSession):
    """`install_for` takes the scripted model's URL, which is empty for a real model."""

    def __init__(
        self, stage: Stage, children: Children, install_for: Callable[[str], Install]
    ) -> None:
        super().__init__(stage, children)
        self._install_for = install_for
        self._keys: list[str] = []
        self._has_managed_servers = False
        self._labels: dict[str, str] = {}
        self._invoked = ""
        self._live: LiveClaude | None = None
        given = stage.workspace.skills
        names = {skill.plugin for skill in given}
        needed = (p for s in given for p in s.dependencies.values() if p and p.plugin not in names)
        for skill in (*given, *needed):
            if skill.root not in self.copies:
                invoked = skill is stage.workspace.skill
                place = stage.scratch / "plugins" / str(len(self.copies))
                copy, command = mount_as_plugin(skill, place, invoked)
                self.copies[skill.root], self._labels[command] = copy, skill.label
                self._invoked = command if invoked else self._invoked
                self.places = places_of(skill, copy) | self.places

    def launch(self, request: Request) -> Launch:
        stage, spec, plugins = self.stage, self.spec, list(self.copies.values())
        install = self._install_for(self.scripted_url)
        self._keys, self._has_managed_servers = install.keys, recipe.STRICT in install.refused
        flags = recipe.agent_flags(stage, plugins, max(recipe.MAX_TURNS, len(spec.script) + 1))
        own_grants = self.is_watched and not spec.sought
        settings = recipe.confinement(stage, plugins, own_grants)
        if stage.workspace.conversation and (skill := stage.workspace.skill):
            with suppress(AissertError):  # the host grants nothing from such a header either
                settings["permissions"]["allow"] += recipe.own_rules(skill.entry, self.places)
        if spec.sought:  # the host may ship a skill of the same name
            settings["skillOverrides"] = {spec.sought.name: "off"}
        if not (self.is_watched or self._invoked):
            flags.append("--disable-slash-commands")
        command = recipe.command(install, flags, settings)
        prompt = f"/{self._invoked} {request.prompt}" if self._invoked else request.prompt
        if not self.is_watched:
            return Launch(command, prompt, install.env, recipe.ENV | recipe.NO_INLINING)
        # Without inlining, the host would also hide the list of skills.
        env = {name: v for name, v in install.env.items() if name not in recipe.NO_INLINING}
        return Launch(command, prompt, env | recipe.ENV)

    def go_on(self, first: Launch, request: Request) -> Launch:
        return replace(first, stdin=request.payload["input"])

    def _run(
        self, launch: Launch, timeout: float, until: Callable[[bytes], bool] | None = None
    ) -> Finished:
        if not self.stage.workspace.conversation:
            return super()._run(launch, timeout, until)
        if self._live is None:
            place = (self.stage.folder, self._environment(launch), self.stage.scratch / "events")
            self._live = self._kept.enter_context(
                conversation(self.children, launch.command, *place)
            )
        return self._live.turn(launch.stdin, timeout, until)

    def read(self, done: Finished) -> AgentResult:
        stream, workspace = ClaudeStream(done, self._keys), self.stage.workspace
        stream.raise_for_start(self._invoked, workspace.agent_config.mcp, self._has_managed_servers)
        result = stream.agent_result(self._invoked, self.stage.folder, self.is_offline)
        return replace(result, notes=missing_dependencies(workspace.skill))

    def call_for(self, step: Step, request: ModelRequest) -> ToolCall:
        path = str(self.stage.folder / step.target)
        return {
            READ: ToolCall("Read", {"file_path": path}),
            WRITE: ToolCall("Write", {"file_path": path, "content": step.text}),
            RUN: ToolCall("Bash", {"command": step.target}),
        }.get(step.action, ToolCall(step.target, step.arguments))

    def aside(self, request: ModelRequest) -> Turn | None:
        return None if request.tools else Turn("ok")

    def picked(self, output: bytes) -> tuple[str, ...]:
        return tuple(self._labels.get(name, name) for name in skills_picked(output))
