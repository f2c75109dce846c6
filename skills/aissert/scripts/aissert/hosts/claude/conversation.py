"""A conversation in Claude Code: one process, which is given a message for each turn.

A turn also ends when the agent calls AskUserQuestion. The next message then answers that call.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from ...core.attempt import too_large
from ...core.files import utf8
from ...core.process import MOST_OUTPUT, Child, Children, Finished
from ..events import json_lines

Event = Mapping[str, Any]

ASK = "AskUserQuestion"
FLAGS = ("--input-format", "stream-json", "--permission-prompt-tool", "stdio")
_STATE = "session_state_changed"
_POLL = 0.02


@contextmanager
def conversation(
    children: Children, command: Sequence[str], folder: Path, env: Mapping[str, str], log: Path
) -> Iterator[LiveClaude]:
    """`log` is a new file for its events."""
    env = {**env, "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"}
    with ExitStack() as stack:
        out, events = (stack.enter_context(log.open(mode)) for mode in ("wb", "rb"))
        yield LiveClaude(
            stack.enter_context(children.started(command, folder, env, out=out)), events
        )


class LiveClaude:
    def __init__(self, child: Child, events: IO[bytes]) -> None:
        self._child, self._events, self._unread = child, events, b""
        self._question: Event | None = None
        self._is_first, self._tells_its_state, self._cost = True, False, 0.0

    def turn(self, message: str, timeout: float, until: Callable[[bytes], bool] | None) -> Finished:
        """The turn's events, as if a process of its own had written them."""
        self._say(message)
        process, deadline = self._child.process, time.monotonic() + timeout
        events: list[Event] = []
        while True:
            has_ended = process.poll() is not None
            events += (new := self._read())
            self._answer_requests(new)
            is_late = time.monotonic() > deadline
            if has_ended or is_late or self._is_over(events) or (until and until(_lines(events))):
                break
            time.sleep(_POLL)
        self._child.err.seek(0)
        complaint = self._child.err.read(MOST_OUTPUT) if has_ended else b""
        output = _lines([*map(self._with_own_cost, events), *self._result_of_asking(events)])
        return Finished(process.returncode or 0, output, complaint, timed_out=is_late)

    def _say(self, message: str) -> None:
        if asked := self._question:
            given = asked["request"]["input"]
            answers = {question["question"]: message for question in given.get("questions", ())}
            self._respond(asked, behavior="allow", updatedInput={**given, "answers": answers})
        else:
            line: Event = {"type": "user", "message": {"role": "user", "content": message}}
            # Or "/clear" and "@path" would take effect. The first message must invoke the skill.
            self._write(line if self._is_first else {**line, "client_composed": True})
        self._is_first, self._question = False, None

    def _read(self) -> list[dict[str, Any]]:
        whole, _, self._unread = (self._unread + self._events.read(MOST_OUTPUT)).rpartition(b"\n")
        if self._events.tell() >= MOST_OUTPUT:
            raise too_large("the output of claude", MOST_OUTPUT)
        return json_lines(whole)

    def _answer_requests(self, events: Sequence[Event]) -> None:
        """Nobody approves a tool, as in a trial of one turn."""
        for event in (event for event in events if event.get("type") == "control_request"):
            if event["request"].get("tool_name") == ASK and not self._question:
                self._question = event
            else:
                self._respond(event, behavior="deny", message="Permission to use it was denied.")

    def _is_over(self, events: Sequence[Event]) -> bool:
        """Work in the background may wake the agent after a result, but not once it is idle."""
        self._tells_its_state |= any(event.get("subtype") == _STATE for event in events)
        ends = [n for n, event in enumerate(events) if event.get("type") == "result"]
        is_idle = bool(ends) and any(e.get("state") == "idle" for e in events[ends[0] :])
        return bool(self._question or is_idle or (ends and not self._tells_its_state))

    def _with_own_cost(self, event: Event) -> Event:
        """A result gives the cost of all turns so far."""
        if event.get("type") != "result" or event.get("total_cost_usd") is None:
            return event
        return {**event, "total_cost_usd": round(event["total_cost_usd"] - self._cost, 9)}

    def _result_of_asking(self, events: Sequence[Event]) -> list[Event]:
        """Stands in for the result that comes, with this turn's tokens, after the answer."""
        self._cost = max([self._cost, *(event.get("total_cost_usd") or 0 for event in events)])
        if not self._question:
            return []
        requests = [event["request"] for event in events if event.get("type") == "control_request"]
        question = self._question["request"]
        answered = {"type": "tool_result", "tool_use_id": question.get("tool_use_id")}
        result = {
            "type": "result",
            "result": "\n\n".join(map(_worded, question["input"].get("questions", ()))),
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 0, "output_tokens": 0},
            "total_cost_usd": 0.0,
            "permission_denials": [request for request in requests if request is not question],
        }
        return [{"type": "user", "message": {"content": [answered]}}, result]

    def _respond(self, request: Event, **answer: object) -> None:
        response = {"subtype": "success", "request_id": request["request_id"], "response": answer}
        self._write({"type": "control_response", "response": response})

    def _write(self, line: Event) -> None:
        stdin = self._child.process.stdin
        assert stdin, "it was started with no input"
        with suppress(OSError):  # it has ended, and its events say why
            stdin.write(_lines([line]))
            stdin.flush()


def _worded(question: Event) -> str:
    options = (
        ": ".join(filter(None, (option.get("label"), option.get("description"))))
        for option in question.get("options", ())
    )
    return "\n- ".join((question["question"], *options))


def _lines(events: Sequence[Event]) -> bytes:
    return utf8("".join(json.dumps(event) + "\n" for event in events))
