"""The runtime hooks' work: swap a job's id for its message, and store the subagent's own reply.

Claude Code tells which agent a call became, and what that agent answered, in either order. So each
event leaves a note, and whichever comes second joins them.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.digest import digest
from ...core.errors import AissertError
from ...core.files import write, write_new
from ...core.request import AGENTS
from ..mailbox import hand_in, reply_path

_TICKET = re.compile(r"\s*([a-z]+-[0-9a-f]{12})(?: in ([^\n]+?))?\s*")


def handle(event: Mapping[str, Any]) -> dict[str, Any] | None:
    """The hook's output, if it has any."""
    name, arguments = event.get("hook_event_name"), event.get("tool_input") or {}
    if name == "SubagentStop":
        return _answered(event, event.get("last_assistant_message"))
    if event.get("tool_name") == "SubagentHandback":  # how an agent answers in auto mode
        return _answered(event, arguments.get("message"))
    if not str(arguments.get("subagent_type")).startswith("aissert:"):
        return None
    output = _starting(event, arguments) if name == "PreToolUse" else _started(event)
    return {"hookSpecificOutput": {"hookEventName": name, **output}} if output else None


def _starting(event: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any] | None:
    ticket = _TICKET.fullmatch(str(arguments.get("prompt")))
    if not ticket:
        return None  # the plain relay, which carries the whole message
    job, folder = ticket[1], _run_folder(Path(event["cwd"]), ticket[1], ticket[2])
    if folder is None or reply_path(folder, job).exists():
        reason = f"aissert: {job} is not waiting for a reply. Run the command that continues."
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}
    write(_note(event, "call", event["tool_use_id"]), f"{job}\n{folder}")
    message = (folder / "messages" / f"{job}.txt").read_bytes().decode("utf-8")
    asked = json.loads((folder / "pending" / f"{job}.json").read_bytes())
    agent = AGENTS[asked.get("judge", asked["role"])]
    kept = {key: value for key, value in arguments.items() if key != "model"}
    return {"updatedInput": {**kept, "prompt": message, "subagent_type": f"aissert:{agent}"}}


def _run_folder(cwd: Path, job: str, named: str | None) -> Path | None:
    """The named folder or, for a bare id, the nearby run that asked for it last."""
    folders = [cwd / named.strip('"')] if named else [*cwd.glob("*/"), *cwd.glob("eval-runs/*/")]
    waiting = [folder for folder in folders if (folder / "pending" / f"{job}.json").is_file()]
    return (
        max(waiting, key=lambda f: (f / "pending").stat().st_mtime).resolve() if waiting else None
    )


def _started(event: Mapping[str, Any]) -> dict[str, Any] | None:
    call, response = _note(event, "call", event["tool_use_id"]), event.get("tool_response")
    if not (call.exists() and isinstance(response, dict) and response.get("agentId")):
        return None
    call.replace(_note(event, "job", response["agentId"]))
    _join(event, response["agentId"])
    return {"additionalContext": "aissert: the hooks are on, and store this job's reply."}


def _answered(event: Mapping[str, Any], text: object) -> dict[str, Any] | None:
    if str(event.get("agent_type")).startswith("aissert:") and event.get("agent_id"):
        reply = _note(event, "reply", event["agent_id"])
        if any(reply.parent.glob("call-*")) or _note(event, "job", event["agent_id"]).exists():
            write_new(reply, text if isinstance(text, str) else "")
            _join(event, event["agent_id"])
    return None


def _join(event: Mapping[str, Any], agent: str) -> None:
    notes = (_note(event, "job", agent), _note(event, "reply", agent))
    with suppress(FileNotFoundError):  # the other event has yet to come, or has just joined them
        ticket, text = (note.read_bytes().decode("utf-8") for note in notes)
        job, _, folder = ticket.partition("\n")
        with suppress(AissertError):  # the run has gone on without this reply
            hand_in(Path(folder), job, text)
        for note in notes:
            note.unlink(missing_ok=True)


def _note(event: Mapping[str, Any], kind: str, name: str) -> Path:
    data = os.environ.get("CLAUDE_PLUGIN_DATA") or Path(tempfile.gettempdir(), "aissert")
    return Path(data, "relay", digest(event.get("session_id"))[:16], f"{kind}-{digest(name)[:16]}")
