"""The homes that a run's Codex workers share, and how well they isolate them.

Codex's settings drift between versions. So before the first call it is run against a scripted
model, to see what it really sends.
"""

from __future__ import annotations

import re
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.attempt import timed_out
from ...core.errors import AissertError
from ...core.files import write
from ...core.homes import codex_home
from ...core.process import Children, Finished
from ...core.request import Reply, Request
from ...core.skill import Skill
from ...core.watchdog import scratch_folder
from ...core.workspace import AgentConfig, Workspace
from ...formats import frontmatter
from ...formats.text import read_text
from ..base import PROBE
from ..mount import folder_name, mount
from ..scripted.server import ScriptedModel
from ..scripted.turns import ModelRequest, Turn
from . import homes, recipe
from .config import UserConfig, read_config, scripted_config
from .stream import ESCALATE, CodexStream, NotLoggedIn, Rejected

SHARED_HOME = (
    "Codex did not take a private home, so its workers used yours: "
    "they may have seen your global AGENTS.md and skills, and the trials' logs are kept there."
)
WITH_TOOLS = (
    "Codex did not take the zero-tool settings, so the judges ran in a read-only sandbox in an "
    "empty folder. A reply that used a tool was refused."
)
SETUP_SECONDS = 60.0


@dataclass(frozen=True)
class Isolation:
    """Whether workers have a private home, and whether judges have no tools at all."""

    private: bool
    tool_less: bool

    def notes(self, is_judge: bool) -> tuple[str, ...]:
        """How it falls short, as warnings for the reply."""
        notes = [] if self.private else [SHARED_HOME]
        if is_judge and not self.tool_less:
            notes.append(WITH_TOOLS)
        return tuple(notes)


class CodexWorkers:
    """Sets itself up on first use, and reads the user's settings only then."""

    def __init__(self, program: str, model: str, children: Children) -> None:
        self.program, self.model, self._children = program, model or None, children
        self._guard, self._kept = threading.Lock(), ExitStack()
        self._root: Path | None = None
        self._isolation: Isolation | None = None
        self._agent_env: Mapping[str, str] = {}
        self._tool_less_env: Mapping[str, str] = {}
        self._loadable: set[str] = set()

    def close(self) -> None:
        self._kept.close()

    def isolation(self) -> Isolation:
        """The best that is known to work."""
        with self._guard:
            if self._isolation is None:
                self._isolation = self._set_up()
            return self._isolation

    def environment(self, isolation: Isolation, is_judge: bool) -> Mapping[str, str]:
        if not isolation.private:
            return homes.shared_home()
        return self._tool_less_env if is_judge and isolation.tool_less else self._agent_env

    def with_fallback(self, attempt: Callable[[Isolation], Reply], is_judge: bool) -> Reply:
        """Try once more with less isolation if Codex refuses, and keep to that if it works."""
        isolation = self.isolation()
        try:
            return attempt(isolation)
        except (NotLoggedIn, Rejected) as refusal:
            if isinstance(refusal, Rejected) and isolation.tool_less and is_judge:
                weaker = replace(isolation, tool_less=False)
            elif isolation.private:
                weaker = Isolation(private=False, tool_less=False)
            else:
                raise
        reply = attempt(weaker)
        self._isolation = weaker
        return reply

    def judge(self, request: Request, isolation: Isolation, timeout: float) -> Reply:
        env = self.environment(isolation, is_judge=True)
        with scratch_folder() as scratch:
            flags = recipe.judge_flags(request, isolation.tool_less, scratch)
            flags += ["--json", "--ephemeral"]
            stream = CodexStream(self._exec(flags, request.prompt, scratch, env, timeout))
        return Reply(stream.judge_text(), self.model, stream.usage, isolation.notes(is_judge=True))

    def require_loadable(self, skill: Skill) -> None:
        """Codex runs on without a skill that it cannot load, and only its request shows that."""
        self.isolation()
        with self._guard:
            if skill.hash in self._loadable:
                return
            with scratch_folder() as scratch:
                flags = recipe.confinement(Workspace(skill, AgentConfig(), ()))
                prompt = f"{mount_in(scratch / 'workspace', skill)} "
                requests, done = self._rehearse(flags, prompt, scratch, recipe.EVERY_WORKER)
            if not any("<skill>" in request.user_text for request in requests):
                raise CodexStream(done).not_loaded(scratch)
            self._loadable.add(skill.hash)

    def _set_up(self) -> Isolation:
        config = read_config(codex_home())
        self.model = self.model or homes.sessions_model() or config.values.get("model")
        root = self._root = self._root or self._kept.enter_context(scratch_folder())
        plain = self._new_home(config, recipe.EVERY_WORKER)
        private = homes.share_login(plain, config)
        logged_in = plain if private else homes.shared_home()
        listing = self._ask(("debug", "models"), logged_in)
        has_a_plan = not self.model and self._has_a_plan(logged_in)
        settings = [*recipe.EVERY_WORKER, *recipe.NO_TOOLS]
        if catalog := recipe.tool_less_catalog(listing.stdout, has_a_plan):
            write(root / "catalog.json", catalog)
            settings.append(f"model_catalog_json={recipe.toml(root / 'catalog.json')}")
        tool_less = self._new_home(config, settings)
        homes.share_login(tool_less, config)
        self._agent_env, self._tool_less_env = plain, tool_less
        with scratch_folder() as scratch:
            flags = recipe.judge_flags(PROBE, True, scratch)
            requests, done = self._rehearse(flags, PROBE.prompt, scratch, settings)
        if banner := re.search(r"^model: (\S+)", done.complaint, re.MULTILINE):
            self.model = self.model or banner[1]  # the events name no model, so we pin one
        has_no_tools = bool(requests) and not any(request.tools for request in requests)
        return Isolation(private, private and has_no_tools)

    def _ask(self, words: Sequence[str], env: Mapping[str, str]) -> Finished:
        return self._children.run([self.program, *words], "", SETUP_SECONDS, self._root, env)

    def _has_a_plan(self, env: Mapping[str, str]) -> bool:
        """Whether the login is ChatGPT's, whose default model may be one that the API lacks."""
        if env.get("CODEX_API_KEY"):
            return False
        status = self._ask(("login", "status"), env)
        return b"ChatGPT" in status.stdout + status.stderr

    def _rehearse(
        self, flags: Sequence[str], prompt: str, scratch: Path, settings: Sequence[str]
    ) -> tuple[list[ModelRequest], Finished]:
        """What Codex sends to a scripted model, from a home that has no login."""
        try:
            server = ScriptedModel(lambda request: Turn("ok"))
        except PermissionError:
            raise AissertError(ESCALATE) from None
        with server:
            env = self._new_home(scripted_config(server.url, retries=0), settings)
            env |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
            return server.requests, self._exec(flags, prompt, scratch, env, SETUP_SECONDS)

    def _exec(
        self,
        flags: Sequence[str],
        prompt: str,
        scratch: Path,
        env: Mapping[str, str],
        timeout: float,
    ) -> Finished:
        folder = scratch / "workspace"
        folder.mkdir(exist_ok=True)
        command = recipe.command(self.program, self.model, flags)
        done = self._children.run(command, prompt, timeout, folder, env)
        if done.timed_out:
            raise timed_out(timeout)
        return done

    def _new_home(self, config: UserConfig, settings: Sequence[str]) -> dict[str, str]:
        return homes.private_home(Path(tempfile.mkdtemp(dir=self._root)), config, settings)


def mount_in(workspace: Path, skill: Skill) -> str:
    """Mount a skill, and return the link that invokes it.

    A plugin becomes `.agents` itself, so that its skills are found and its relative paths hold.
    """
    agents = workspace / ".agents"
    entry = mount(skill, agents if skill.plugin else agents / "skills" / folder_name(skill))
    name = frontmatter.name_in(read_text(entry)) or entry.parent.name
    return recipe.invocation(name, entry.as_posix())
