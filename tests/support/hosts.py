"""The pinned real hosts, and a script that answers aissert's jobs through them."""

import json
import os
import re
from pathlib import Path

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.runs.recording import open_recording

from . import model

ROLE_MARKS = {
    "You split a text into atomic facts": "extractor",
    'whether the source in "text" supports it': "precision",
    'whether "text" conveys it': "recall",
    "You play a user": "user",
    "whether it is true of the agent's work": "recall",
    "The message holds a skill's files": "target",
}


def need(available, reason):
    """Skip for want of a tool, but not under scripts/test in CI, which must provide them all."""
    if not available:
        (pytest.fail if os.environ.get("AISSERT_TEST_NO_SKIP") else pytest.skip)(reason)


def pinned(variable, pattern):
    """The program that scripts/test installed. A host on PATH is never used."""
    need(os.environ.get(variable), "needs the pinned real host, which scripts/test gets with npm")
    return min(Path(os.environ[variable]).glob(pattern), key=lambda path: len(str(path)))


def role_of(request):
    for mark, role in ROLE_MARKS.items():
        if mark in request.system:
            return role
    return "target" if "SKILL-BODY" in request.system + request.user_text else None


def payload_of(request):
    return json.loads(re.search(r"<data>\n(.*\n?.*)\n</data>", request.user_text)[1])


def judge(request):
    if "<data>\n" not in request.user_text:
        return Turn("What do you mean?")
    text = model.answer(role_of(request), payload_of(request))
    if "StructuredOutput" in request.tools:
        return Turn(calls=(ToolCall("StructuredOutput", json.loads(text)),))
    return Turn(text)


def pipeline(target="Red.\nMade up."):
    """Answers judges like `model`, and the skill with `target`: a text or a script."""

    def script(request):
        role = role_of(request)
        if role == "target":
            return target(request) if callable(target) else Turn(target)
        return judge(request) if role else Turn("ok")

    return script


def using(*calls, then="Red."):
    """A skill that makes these tool calls and then answers."""
    made = tuple(ToolCall(name, arguments) for name, arguments in calls)
    return lambda request: Turn(then) if request.turn else Turn(calls=made)


def shell(host, command):
    if host.name == "claude":
        return "Bash", {"command": command}
    return "exec_command", {"cmd": command, "login": False}


def denials(bench):
    """For each tool call in the run's one accepted trial, whether it was denied."""
    exchanges = open_recording(bench.dir / "run").exchanges
    (trial,) = [exchange for exchange in exchanges if exchange.slot.role == "target"]
    return [call.denied for call in trial.evidence.tool_calls]
