"""Shows, against a scripted model, what the installed Claude Code would send for a judge."""

from __future__ import annotations

import json
from dataclasses import replace

from ...core.files import write
from ...core.request import Request
from ...core.watchdog import scratch_folder
from ..scripted.server import ScriptedModel
from ..scripted.turns import Turn
from .install import scripted_install
from .workers import ClaudeBackend

_PLANTED = "aissert-planted-text"
_INERT_TOOLS = {"StructuredOutput", "DeferredToolPlaceholder"}


def weaknesses(program: str, job: Request) -> tuple[str, ...]:
    """Uses a scratch home with planted memory, and neither the user's login nor the network."""
    with scratch_folder() as home, ScriptedModel(lambda _: Turn("ok")) as server:
        memory = home / ".claude" / "CLAUDE.md"
        write(memory, _PLANTED)
        backend = ClaudeBackend(scripted_install(program, home, server.url), None)
        backend.call(replace(job, prompt=f"{job.prompt} @{memory}"), 60)
    found = []
    if tools := {tool for request in server.requests for tool in request.tools} - _INERT_TOOLS:
        found.append(f"A judge is offered tools: {', '.join(sorted(tools))}.")
    if any(_PLANTED in json.dumps(request.body) for request in server.requests):
        found.append("A judge is shown the user's memory, or a file that its prompt names.")
    return tuple(found)
