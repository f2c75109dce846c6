"""Runs an agent for a scenario or a trigger query, and records how its session went."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol

from ..core.attempt import timed_out
from ..core.evidence import CANCELLED, FINISHED, PROVIDER_ERROR, TURN_LIMIT, SessionOutcome, ToolUse
from ..core.process import Children, Finished
from ..core.request import Reply, Request, Usage
from ..core.session import SessionSpec
from ..core.watchdog import scratch_folder
from .scripted.player import Player, ScriptAdapter
from .scripted.server import ScriptedModel
from .scripted.turns import ModelRequest
from .stage import Stage

SCRIPTED = "scripted"  # in place of a model's name


@dataclass(frozen=True)
class Launch:
    command: str | Sequence[str]
    stdin: str
    env: Mapping[str, str]


@dataclass(frozen=True)
class AgentResult:
    """`failure` is what the session's end would be to a job that needed it to succeed."""

    text: str
    calls: Sequence[ToolUse]
    failure: Exception | None
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    out_of_turns: bool = False
    described: bool | None = None


class Agent(ScriptAdapter, Protocol):
    """One host, for one session."""

    def launch(self, task: str, url: str | None, children: Children) -> Launch:
        """With `url`, the scripted model's, it must use neither the user's home nor a login."""

    def picked(self, output: bytes) -> tuple[str, ...]:
        """The labels of the skills that the model has picked so far."""

    def account(self, done: Finished, requests: Sequence[ModelRequest]) -> AgentResult: ...


Opener = Callable[[Stage, SessionSpec], Agent]


class SessionBackend:
    def __init__(self, hosts: Mapping[str, Opener]) -> None:
        self._hosts, self._children = hosts, Children()

    def call(self, job: Request, timeout: float) -> Reply:
        assert job.workspace and job.workspace.session
        with scratch_folder() as scratch:
            stage = Stage(job.workspace, scratch)
            return self._hold(job.prompt, stage, job.workspace.session, timeout)

    def close(self) -> None:
        self._children.end_all()

    def _hold(self, task: str, stage: Stage, session: SessionSpec, timeout: float) -> Reply:
        agent = self._hosts[session.host](stage, session)
        player, stopped = Player(session.script, agent), threading.Event()
        picked = lru_cache(maxsize=1)(agent.picked)  # most looks find no new output

        def until(output: bytes) -> bool:
            found = session.sought and session.sought.label in picked(output)
            if found or player.cancelled.is_set():
                stopped.set()
            return stopped.is_set()

        with ScriptedModel(player.answer) if session.script else nullcontext() as server:
            launch = agent.launch(task, server.url if server else None, self._children)
            env = {**launch.env, **stage.workspace.agent_config.env}
            env["PATH"] = os.pathsep.join((str(stage.programs), env.get("PATH", os.defpath)))
            try:
                done = self._children.run(
                    launch.command, launch.stdin, timeout, stage.folder, env, until=until
                )
            finally:
                player.over.set()
        if done.timed_out and not stopped.is_set():
            raise timed_out(timeout)
        account = agent.account(done, server.requests if server else ())
        outcome = SessionOutcome(
            ending=_ending(account, stopped.is_set(), player.refused),
            turns_left=len(session.script) - player.played,
            sent_back=player.sent_back,
            fault=player.fault,
            picked=agent.picked(done.stdout),
            described=account.described,
        )
        model, usage = (SCRIPTED, player.usage) if server else (account.model, account.usage)
        evidence = replace(
            stage.observe(account.calls, self._children, timeout, usage), outcome=outcome
        )
        return Reply(
            account.text if outcome.ending == FINISHED else "", model, usage, evidence=evidence
        )


def _ending(account: AgentResult, stopped: bool, refused: bool) -> str:
    """Only an error that the script asked for is an ending. Any other is a failed attempt."""
    if stopped:
        return CANCELLED
    if account.out_of_turns:
        return TURN_LIMIT
    if account.failure and not refused:
        raise account.failure
    return PROVIDER_ERROR if account.failure else FINISHED
