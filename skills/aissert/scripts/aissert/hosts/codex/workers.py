"""Starts one `codex exec` for each job, in a folder of its own."""

from __future__ import annotations

import json
import re
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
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
from ..mount import folder_name, mount
from ..scripted.server import ScriptedModel
from ..scripted.turns import ModelRequest, Turn
from ..stage import Stage
from . import homes, recipe
from .config import UserConfig, read_config, scripted_config
from .stream import ESCALATE, CodexStream, NotLoggedIn, Rejected

SHARED_HOME = (
    "Codex did not take a private home, so its workers used yours: "
    "they may have seen your global AGENTS.md and skills."
)
WITH_TOOLS = (
    "Codex did not take the zero-tool settings, so the judges ran in a read-only sandbox in an "
    "empty folder. A reply that used a tool was refused."
)
_SETUP_SECONDS = 60.0


@dataclass(frozen=True)
class _Mode:
    private: bool
    tool_less: bool

    def notes(self, job: Request) -> tuple[str, ...]:
        with_tools = not (self.tool_less or job.workspace)
        return (SHARED_HOME,) * (not self.private) + (WITH_TOOLS,) * with_tools


class CodexBackend:
    """Before its first call it rehearses against a scripted model, to see what Codex sends."""

    def __init__(self, model: str | None) -> None:
        self._program, self._config = homes.require_program(), read_config(codex_home())
        self._model = model or self._config.values.get("model")
        self._children, self._guard = Children(), threading.Lock()
        self._root: Path | None = None
        self._kept = ExitStack()
        self._mode: _Mode | None = None
        self._homes: dict[bool, dict[str, str]] = {}
        self._loading: set[str] = set()

    def call(self, job: Request, timeout: float) -> Reply:
        mode = self._prepare(job)
        try:
            return self._attempt(job, mode, timeout)
        except (NotLoggedIn, Rejected) as refusal:
            if isinstance(refusal, Rejected) and mode.tool_less and not job.workspace:
                weaker = replace(mode, tool_less=False)
            elif mode.private:
                weaker = _Mode(private=False, tool_less=False)
            else:
                raise
        reply = self._attempt(job, weaker, timeout)
        self._mode = weaker
        return reply

    def weaknesses(self, job: Request) -> tuple[str, ...]:
        """How this job's isolation would fall short. Calls no real model."""
        return self._prepare(job).notes(job)

    def close(self) -> None:
        self._children.end_all()
        self._kept.close()

    def _attempt(self, job: Request, mode: _Mode, timeout: float) -> Reply:
        bare = mode.tool_less and not job.workspace
        env = self._homes[bare] if mode.private else homes.shared_home()
        logged = mode.private and job.workspace
        with self._scratch(job) as (scratch, stage):
            more = ["--json", *["--ephemeral"] * (not logged)]
            stream = CodexStream(self._exec(job, stage, scratch, bare, env, more, timeout))
            if stage is None:
                return Reply(stream.judge_text(), self._model, stream.usage, mode.notes(job))
            calls = stream.calls(Path(env["CODEX_HOME"]) if logged else None, stage.folder)
            reply = Reply(stream.target_text(calls), self._model, stream.usage, mode.notes(job))
            return replace(
                reply, evidence=stage.observe(calls, self._children, timeout, reply.usage)
            )

    @contextmanager
    def _scratch(self, job: Request) -> Iterator[tuple[Path, Stage | None]]:
        with tempfile.TemporaryDirectory(dir=self._root) as name:
            scratch = Path(name)
            (scratch / "workspace").mkdir()
            yield scratch, Stage(job.workspace, scratch) if job.workspace else None

    def _exec(
        self,
        job: Request,
        stage: Stage | None,
        scratch: Path,
        bare: bool,
        env: Mapping[str, str],
        more: Sequence[str],
        timeout: float,
    ) -> Finished:
        if stage:
            flags, prompt = _target_call(job.prompt, stage.workspace, scratch)
            servers, secrets = recipe.mcp_servers(stage.servers())
            flags, env = [*flags, *servers], {**env, **stage.workspace.agent_config.env, **secrets}
        else:
            flags, prompt = _judge_flags(job, bare, scratch), job.prompt
        command = recipe.command(self._program, self._model, [*flags, *more])
        done = self._children.run(command, prompt, timeout, scratch / "workspace", env)
        if done.timed_out:
            raise timed_out(timeout)
        return done

    def _prepare(self, job: Request) -> _Mode:
        with self._guard:
            if self._mode is None:
                self._mode = self._set_up(replace(job, workspace=None))
            skill = job.workspace.skill if job.workspace else None
            if skill and skill.hash not in self._loading:
                self._prove_loading(replace(job, workspace=Workspace(skill, AgentConfig(), ())))
                self._loading.add(skill.hash)
            return self._mode

    def _set_up(self, sample: Request) -> _Mode:
        root = self._root = self._root or self._kept.enter_context(scratch_folder())
        plain = self._new_home(self._config, recipe.EVERY_WORKER)
        private = homes.share_login(plain, self._config)
        listing = self._children.run(
            [self._program, "debug", "models"], "", _SETUP_SECONDS, root, plain
        )
        catalog = recipe.tool_less_catalog(listing.stdout)
        settings = [*recipe.EVERY_WORKER, *recipe.NO_TOOLS]
        if catalog:
            write(root / "catalog.json", catalog)
            settings.append(f"model_catalog_json={recipe.toml(root / 'catalog.json')}")
        self._homes = {False: plain, True: self._new_home(self._config, settings)}
        homes.share_login(self._homes[True], self._config)
        requests, done = self._rehearse(sample, settings)
        if banner := re.search(r"^model: (\S+)", done.complaint, re.MULTILINE):
            self._model = self._model or banner[1]  # the events name no model, so we pin one
        return _Mode(private, private and bool(requests) and not any(r.tools for r in requests))

    def _prove_loading(self, job: Request) -> None:
        requests, done = self._rehearse(replace(job, prompt=""), recipe.EVERY_WORKER)
        if not any("<skill>" in request.user_text for request in requests):
            raise CodexStream(done).not_loaded()

    def _rehearse(
        self, job: Request, settings: Sequence[str]
    ) -> tuple[list[ModelRequest], Finished]:
        """What Codex sends for this job, from a home that has no login."""
        try:
            server = ScriptedModel(lambda request: Turn("ok"))
        except PermissionError:
            raise AissertError(ESCALATE) from None
        with server:
            env = self._new_home(scripted_config(server.url, retries=0), settings) | dict.fromkeys(
                ("NO_PROXY", "no_proxy"), "127.0.0.1"
            )
            with self._scratch(job) as (scratch, stage):
                done = self._exec(job, stage, scratch, not stage, env, [], _SETUP_SECONDS)
            return server.requests, done

    def _new_home(self, config: UserConfig, settings: Sequence[str]) -> dict[str, str]:
        return homes.private_home(Path(tempfile.mkdtemp(dir=self._root)), config, settings)


def _judge_flags(job: Request, bare: bool, scratch: Path) -> list[str]:
    write(scratch / "system.md", job.system)
    if bare:
        system = f"model_instructions_file={recipe.toml(scratch / 'system.md')}"
    else:
        system = f"developer_instructions={recipe.toml(job.system)}"
    flags = ["-s", "read-only"]
    flags += recipe.overrides(system, 'web_search="disabled"', "project_doc_max_bytes=0")
    if job.schema:
        write(scratch / "schema.json", json.dumps(job.schema))
        flags += ["--output-schema", str(scratch / "schema.json")]
    return flags


def _target_call(text: str, workspace: Workspace, scratch: Path) -> tuple[list[str], str]:
    if workspace.skill is None:
        return list(recipe.confinement(workspace)), text
    entry = _mount(workspace.skill, scratch / "workspace" / ".agents")
    name = frontmatter.name_in(read_text(entry)) or entry.parent.name
    # A link picks this copy even when the user has a skill of the same name.
    return list(recipe.confinement(workspace)), f"[${name}]({entry.as_posix()}) {text}"


def _mount(skill: Skill, agents: Path) -> Path:
    """A plugin becomes `.agents` itself, so its skills are found and its relative paths hold."""
    return mount(skill, agents if skill.plugin else agents / "skills" / folder_name(skill))
