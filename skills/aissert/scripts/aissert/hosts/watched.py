"""A session that is watched as it goes, for a scenario or a trigger query.

A turn limit is recorded and not retried, and the model may be a scripted one.
"""

from __future__ import annotations

import os
import threading
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from ..core.attempt import timed_out
from ..core.evidence import CANCELLED, FINISHED, PROVIDER_ERROR, TURN_LIMIT, SessionOutcome
from ..core.process import Children
from ..core.request import Reply, Request
from ..core.session import SessionSpec, Step
from .scripted.player import Player
from .scripted.turns import ModelRequest, ToolCall, Turn
from .session import AgentResult, Launch, Session
from .stage import Stage

SCRIPTED = "scripted"  # in place of a model's name


class WatchableSession(Session):
    """A session of a host with `scripted`. It is watched if its workspace has a `SessionSpec`.

    With a script, `scripted_url` is set before `launch`, which must then use neither the user's
    home nor a login. `model_requests` are what the agent sent there, and `places` are what
    `${NAME}` stands for in the script.
    """

    def __init__(self, stage: Stage, children: Children) -> None:
        super().__init__(stage, children)
        self.spec = stage.workspace.session or SessionSpec("")
        self.is_watched = stage.workspace.session is not None
        self.scripted_url = ""
        self.model_requests: Sequence[ModelRequest] = ()
        self.places: dict[str, str] = {}
        self._player = Player(self.spec.script, self)

    @abstractmethod
    def call_for(self, step: Step, request: ModelRequest) -> ToolCall:
        """The tool call with which this host's model would take a step."""

    def aside(self, request: ModelRequest) -> Turn | None:
        """The answer to a request that is the host's own business, and so takes no step."""
        return None

    def picked(self, output: bytes) -> tuple[str, ...]:
        """The labels of the skills that the model has picked so far."""
        return ()

    def send(self, request: Request, timeout: float) -> Reply:
        return self._watch(request, timeout) if self.is_watched else super().send(request, timeout)

    def _watch(self, request: Request, timeout: float) -> Reply:
        script, sought = self.spec.script, self.spec.sought
        player, stopped = self._player, threading.Event()
        player.begin_turn(timeout)
        picked = lru_cache(maxsize=1)(self.picked)  # most looks find no new output

        def until(output: bytes) -> bool:
            if (sought and sought.label in picked(output)) or player.cancelled.is_set():
                stopped.set()
            return stopped.is_set()

        if script and not self.scripted_url:
            from .scripted.server import ScriptedModel  # an HTTP server is slow to import

            server = self._kept.enter_context(ScriptedModel(player.answer))
            self.scripted_url, self.model_requests = server.url, server.requests
            self._kept.callback(player.over.set)
        done = self._run(self._launch(request), timeout, until)
        player.end_turn()
        if done.timed_out and not stopped.is_set():
            raise timed_out(timeout)
        result = self.read(done)
        self._outcome = SessionOutcome(
            ending=_ending(result, stopped.is_set(), player.refused),
            turns_left=len(script) - player.played,
            sent_back=player.sent_back,
            fault=player.fault,
            picked=self.picked(done.stdout),
            described=result.described,
        )
        if script:  # what a script brings about is the scenario's own doing
            result = replace(result, model=SCRIPTED, usage=player.usage)
        elif self._outcome.ending == FINISHED and result.flaw:
            raise result.flaw
        self._turns.append(result)
        text = result.text if self._outcome.ending == FINISHED else ""
        return Reply(text, result.model, result.usage, result.notes)

    def _environment(self, launch: Launch) -> dict[str, str]:
        env = super()._environment(launch)
        if self.is_watched:
            env["PATH"] = os.pathsep.join((str(self.stage.programs), env.get("PATH", os.defpath)))
        return env


def _ending(result: AgentResult, stopped: bool, refused: bool) -> str:
    """Only an error that the script asked for is an ending. Any other is a failed attempt."""
    if stopped:
        return CANCELLED
    if result.out_of_turns:
        return TURN_LIMIT
    if result.failure and not refused:
        raise result.failure
    return PROVIDER_ERROR if result.failure else FINISHED
