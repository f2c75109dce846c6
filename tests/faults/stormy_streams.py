"""A script for the real hosts whose streams break, by a seed, at any event.

Asked to go on after a break, it does what a model may: the skill gives only the rest of its answer,
and a judge gives other verdicts. A run that takes either for the whole reply gets a wrong verdict.
"""

import json
import random
import re
import threading
from collections import Counter
from dataclasses import replace

from aissert.hosts.events import text_of
from aissert.hosts.scripted.turns import ToolCall, Turn
from support import model
from support.hosts import payload_of, role_of, shell
from support.streams import FAILED, OVERLOADED, cut, in_pieces, stopped

PIECES = ("You get a refund.\n", "It is red.")
FAULTS = ("status", "empty", "stop", *("ended", "dropped", "error") * 2)
_STOPS = ("pause_turn", "refusal", "max_tokens", "model_context_window_exceeded", "unheard", None)
_INCOMPLETE = ("max_output_tokens", "content_filter", "unheard")


class StormyStreams:
    """`asked` lists the jobs, by role and case. `struck` counts the faults, by kind and event."""

    def __init__(self, seed, host):
        self.seed, self.host, self.rate = seed, host, 0
        self.asked, self.struck = [], Counter()
        self.on_request = lambda: None
        self._guard = threading.Lock()

    def __call__(self, request):
        role = role_of(request)
        job = (role, re.search(r"CASE-(\w)", request.user_text)[1] if role == "target" else "a")
        with self._guard:
            self.asked.append(job)
            dice = random.Random(f"{self.seed} {job} {self.asked.count(job)}")
        self.on_request()
        fault = dice.choice(FAULTS) if dice.random() < self.rate else None
        if fault == "status":
            self.struck[fault] += 1
            return Turn("Try later.", status=dice.choice((429, 500, 503, 529)))
        if fault == "empty":
            self.struck[fault] += 1
            return Turn("")
        is_short = fault == "stop"
        turn = self._skill(request, is_short) if role == "target" else _judge(request, is_short)
        if not fault:
            return turn
        whole = turn.edit or (lambda response: response)
        return replace(turn, edit=lambda response: self._break(whole(response), fault, dice))

    def _skill(self, request, is_short):
        if not request.tool_results:
            return Turn("Let me look.", calls=(ToolCall(*shell(self.host, "echo 1")),))
        said = "".join(map(_text, _own_entries(request)))
        left = [piece for piece in PIECES if piece.strip() not in said] or ["Anything else?"]
        return Turn("-", edit=in_pieces(*(left[:1] if is_short else left)))

    def _break(self, response, fault, dice):
        is_claude = self.host.name == "claude"
        if fault == "stop":
            reason = dice.choice(_STOPS if is_claude else _INCOMPLETE)
            self.struck[f"stop: {reason}"] += 1
            details = {"id": "r", "incomplete_details": {"reason": reason}}
            ending = cut(-1, {"type": "response.incomplete", "response": details})
            return (stopped(reason) if is_claude else ending)(response)
        kept = dice.randrange(len(response.events) or 1)
        self.struck[
            f"{fault} before {response.events[kept]['type']}" if response.events else fault
        ] += 1
        error = [OVERLOADED if is_claude else FAILED] if fault == "error" else []
        return cut(kept, *error, dropped=fault == "dropped")(response)


def _judge(request, is_short):
    text = model.answer(role_of(request), payload_of(request))
    last = _own_entries(request)[-1:]
    goes_on = any(_text(entry).strip() and "tool_use" not in json.dumps(entry) for entry in last)
    if is_short or goes_on:
        text = text.replace('"covered"', '"missing"').replace('"supported"', '"unsupported"')
    if "StructuredOutput" in request.tools:
        return Turn("Here.", calls=(ToolCall("StructuredOutput", json.loads(text)),))
    return Turn(text)


def _own_entries(request):
    entries = request.body.get("messages") or request.body["input"]
    return [entry for entry in entries if entry.get("role") == "assistant"]


def _text(entry):
    """Claude Code sends a reply that was empty back with a note in its place."""
    text = text_of(entry["content"])
    return "" if re.fullmatch(r"[(\[].*[)\]]", text) else text
