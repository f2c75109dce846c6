"""Plays a scenario's script to an agent, a step for each request, and notes how it went."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from ...checks import time_limit
from ...checks.patterns import search
from ...core.errors import NoAnswer
from ...core.request import Usage
from ...core.secrets import excerpt
from ...core.session import CANCEL, FAIL, SAY, Step
from .turns import ModelRequest, ToolCall, Turn, synthetic_tokens

_SECONDS_TO_STOP = 30.0
_LEAST_SECONDS = 0.5  # for a pattern, so that a slow agent's time-out is not put down to it


class ScriptAdapter(Protocol):
    """How one host's model would put a step. `places` are what `${NAME}` stands for."""

    places: dict[str, str]

    def call_for(self, step: Step, request: ModelRequest) -> ToolCall: ...

    def aside(self, request: ModelRequest) -> Turn | None:
        """The answer to a request that is the host's own business, and so takes no step."""


class Player:
    """`fault` says why the script could not go on. `refused` is whether it last gave an error."""

    def __init__(self, script: Sequence[Step], adapter: ScriptAdapter) -> None:
        self._script, self._adapter = script, adapter
        self._guard, self._last = threading.Lock(), ""
        self._tokens_in = self._tokens_out = 0
        self.cancelled, self.over = threading.Event(), threading.Event()
        self.played = self.sent_back = 0
        self.fault, self.refused = "", False
        self._deadline = float("inf")
        self._no_answer: NoAnswer | None = None

    @property
    def usage(self) -> Usage:
        return Usage(self._tokens_in, self._tokens_out)

    def begin_turn(self, timeout: float) -> None:
        """The user has spoken, so the agent was not sent back. `usage` is that of one turn."""
        self._last, self._tokens_in, self._tokens_out = "", 0, 0
        self._deadline = time.monotonic() + timeout

    def end_turn(self) -> None:
        """Raises if a `sees` pattern gave no answer, which is no fault of the agent's."""
        with self._guard:
            if self._no_answer:
                raise self._no_answer

    def answer(self, request: ModelRequest) -> Turn:
        with self._guard:
            turn = self._adapter.aside(request) or self._next(request)
            self._tokens_in += synthetic_tokens(request.body)
            self._tokens_out += synthetic_tokens((turn.text, turn.calls))
        if self.cancelled.is_set():  # the agent is still waiting for the model when it is stopped
            self.over.wait(_SECONDS_TO_STOP)
        return turn

    def _next(self, request: ModelRequest) -> Turn:
        self.sent_back += self._last == SAY
        repeats = self.played == len(self._script) and self._last in (FAIL, CANCEL)
        self.fault = self.fault or ("" if repeats else self._hitch(request))
        if self.fault:
            self._last, self.refused = "", True
            return Turn(f"aissert: {self.fault}", status=400)
        self.played += not repeats
        step = self._filled(self._script[self.played - 1])
        self._last, self.refused = step.action, step.action == FAIL
        if step.action == CANCEL:
            self.cancelled.set()
            return Turn("aissert: cancelled", status=400)
        if step.action in (SAY, FAIL):
            return Turn(step.text, status=step.status)
        return Turn(calls=(self._adapter.call_for(step, request),))

    def _hitch(self, request: ModelRequest) -> str:
        shown = "\n".join(_news(request.body))
        if self.played == len(self._script):
            return (
                f"the script ran out: the agent asked for turn {self.played + 1}, "
                f'after being shown "{excerpt(shown)}"'
            )
        pattern = self._script[self.played].sees
        try:  # this is the server's thread, which the command's own limit does not reach
            with time_limit.of_command(max(self._deadline - time.monotonic(), _LEAST_SECONDS)):
                if search(pattern, shown) is not None:
                    return ""
        except NoAnswer as error:
            self._no_answer = NoAnswer(f"turn {self.played + 1}: sees: {error}")
            return str(self._no_answer)
        return f'turn {self.played + 1} was to see /{pattern}/, but was shown "{excerpt(shown)}"'

    def _filled(self, step: Step) -> Step:
        target = step.target
        for name, place in self._adapter.places.items():
            target = target.replace(f"${{{name}}}", place)
        return replace(step, target=target)


def _news(body: Mapping[str, Any]) -> Iterator[str]:
    """The texts that have come since the model last spoke, in any of the three APIs."""
    news: list[Any] = []
    for entry in body.get("messages") or body.get("input") or []:
        by_model = entry.get("role") == "assistant" or entry.get("type", "").endswith("_call")
        news = [] if by_model else [*news, entry]
    return _texts(news)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for member in value:
            yield from _texts(member)
    elif isinstance(value, dict):
        yield from _texts([value.get(key) for key in ("content", "output", "text")])
