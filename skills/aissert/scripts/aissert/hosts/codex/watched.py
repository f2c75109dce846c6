"""Codex as the agent of a scenario or a trigger query.

Each session has a home of its own, where plugins are installed and their hooks run.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from shlex import quote
from urllib.parse import urlsplit

from ...core.errors import AissertError
from ...core.evidence import MCP_PREFIX, READ, RUN, WRITE
from ...core.files import write
from ...core.homes import codex_home
from ...core.process import Children, Finished
from ...core.request import Request
from ...core.secrets import excerpt
from ...core.session import Step
from ...core.skill import Skill
from ..mount import folder_name, mount, places_of
from ..scripted.environment import fresh_environment
from ..scripted.turns import ModelRequest, ToolCall, Turn
from ..session import AgentResult, Launch
from ..stage import Stage
from ..watched import WatchableSession
from . import homes, recipe
from .config import read_config, scripted_config
from .skills import Catalog, is_described, is_injected
from .stream import CodexStream
from .thread import Thread
from .workers import SETUP_SECONDS

_LONGEST_YIELD = {"yield_time_ms": 30_000}
_STILL_RUNNING = re.compile(r"Chunk ID: .*\nWall time: .*\nProcess running with session ID (\d+)")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


class WatchedCodexSession(WatchableSession):
    def __init__(self, stage: Stage, children: Children, program: str, model: str) -> None:
        super().__init__(stage, children)
        self._program, self._model = program, model
        self._home = stage.scratch / "home" / ".codex"
        self._twins = [self.spec.sought.name] if self.spec.sought else []
        self._catalog, self._thread = Catalog(stage.folder, self._home), Thread()

    def launch(self, request: Request) -> Launch:
        task, url = request.prompt, self.scripted_url
        stage, invoked = self.stage, self.stage.workspace.skill
        skills = stage.workspace.skills
        has_plugins = any(skill.plugin for skill in skills)
        settings = recipe.session_settings(self.spec, has_plugins)
        env = self._scripted_home(url, settings) if url else self._live_home(settings)
        for skill in skills:
            if skill.root not in self.copies:
                copy = self.copies[skill.root] = self._load(skill, env)
                self._catalog.add(copy, skill.plugin)
                self.places = places_of(skill, copy) | self.places
        servers, secrets = recipe.mcp_servers(stage.servers())
        flags = [*recipe.confinement(stage.workspace, stage.writable), *servers, "--json"]
        if has_plugins:  # nobody is there to approve hooks, and this home has only the user's own
            flags.append("--dangerously-bypass-hook-trust")
        if invoked:
            task = recipe.invocation(invoked.label, f"{self.places['SKILL']}/SKILL.md") + f" {task}"
        return Launch(recipe.command(self._program, self._model, flags), task, env | secrets)

    def call_for(self, step: Step, request: ModelRequest) -> ToolCall:
        lines = "".join(f"+{line}\n" for line in step.text.split("\n")[:-1])
        patch = f"*** Begin Patch\n*** Add File: {step.target}\n{lines}*** End Patch"
        is_mcp = step.target.startswith(MCP_PREFIX)  # Codex offers "my-desk" as "my_desk"
        tool = step.target.replace("-", "_") if is_mcp else step.target
        return {
            READ: ToolCall("exec_command", {"cmd": f"cat {quote(step.target)}"}),
            WRITE: ToolCall("apply_patch", {}, patch),
            RUN: ToolCall("exec_command", {"cmd": step.target, **_LONGEST_YIELD}),
        }.get(step.action, ToolCall(tool, step.arguments))

    def aside(self, request: ModelRequest) -> Turn | None:
        """Codex hands a slow command back unfinished, and leaves the waiting to the model."""
        running = _STILL_RUNNING.match("".join(request.tool_results[-1:]))
        if not running:
            return None
        arguments = {"session_id": int(running[1]), "chars": "", **_LONGEST_YIELD}
        return Turn(calls=(ToolCall("write_stdin", arguments),))

    def picked(self, output: bytes) -> tuple[str, ...]:
        so_far = CodexStream(Finished(0, output, b"", timed_out=False))
        return self._catalog.read_by(so_far.calls(self.stage.folder))

    def go_on(self, first: Launch, request: Request) -> Launch:
        return self._thread.resumed(first, request)

    def read(self, done: Finished) -> AgentResult:
        stream, sought = CodexStream(done), self.spec.sought
        result = self._thread.read(stream, self._home, self.stage.folder, self.is_offline)
        log = stream.log(self._home)
        if self.stage.workspace.skill and not result.failure and not is_injected(log):
            raise stream.not_loaded(self.stage.scratch)
        return replace(result, described=is_described(sought, log) if sought else None)

    def _live_home(self, settings: Sequence[str]) -> dict[str, str]:
        config = read_config(codex_home())
        env = homes.private_home(self._home.parent, config, settings, without=self._twins)
        if not homes.share_login(env, config):
            raise AissertError(
                "codex: its login cannot be shared with a private home. Set "
                'cli_auth_credentials_store = "file" in config.toml, and log in again.'
            )
        return env

    def _scripted_home(self, url: str, settings: Sequence[str]) -> dict[str, str]:
        """Codex fetches its plugin catalog at start-up. The scripted model, as proxy, refuses."""
        folder, servers = self._home.parent, self.stage.servers().values()
        env = homes.private_home(
            folder,
            scripted_config(url, retries=2),
            settings,
            fresh_environment(folder),
            self._twins,
        )
        direct = ["127.0.0.1", *(urlsplit(s["url"]).hostname or "" for s in servers if "url" in s)]
        proxies = dict.fromkeys(_PROXIES, url) | {"NO_PROXY": ",".join(direct)}
        return env | proxies | {name.lower(): value for name, value in proxies.items()}

    def _load(self, skill: Skill, env: Mapping[str, str]) -> Path:
        """Returns the copy that Codex uses. A plugin is installed, or its hooks would not run."""
        if skill.plugin is None:
            place = self.stage.folder / ".agents" / "skills" / folder_name(skill)
            return mount(skill, place, invoked=False).parent
        market = self.stage.scratch / f"market{len(self.copies)}"
        mount(skill, market / "plugin", invoked=False)
        entry = {"name": skill.plugin, "source": {"source": "local", "path": "./plugin"}}
        listing = {"name": market.name, "plugins": [entry]}
        write(market / ".agents" / "plugins" / "marketplace.json", json.dumps(listing))
        name = f"{skill.plugin}@{market.name}"
        for words in (("marketplace", "add", str(market)), ("add", name, "--json")):
            command = [self._program, "plugin", *words]
            done = self.children.run(command, "", SETUP_SECONDS, market, env)
            if done.code:
                raise AissertError(
                    f"Codex did not install the plugin {skill.plugin}: {excerpt(done.complaint)} "
                    "Mend its manifest."
                )
        return Path(json.loads(done.stdout)["installedPath"])
