"""A request's key, and the form in which it is stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from ..core.digest import digest
from ..core.request import ModelRef, Request, Slot, framed
from ..core.secrets import hide, hide_within
from ..core.workspace import Workspace
from .texts import Whole, hash_of

KEY_LENGTH = 32


def key_of(request: Request) -> str:
    """The hash of all that decides the reply. `--reuse` finds earlier replies by it."""
    return digest(
        vars(request.slot),
        vars(request.model),
        hash_of(request.system),
        hash_of(framed(request.instruction, None)),
        request.payload,
        request.schema,
        request.context,
    )[:KEY_LENGTH]


def context_of(workspace: Workspace) -> dict[str, Any]:
    """What a target is given beside its input, and what is kept of its work."""
    capture, session = workspace.capture, workspace.session
    context = {
        "skill": workspace.skill and workspace.skill.hash,
        "agent": workspace.agent_config.to_json(),
        "servers": workspace.agent_config.server_files,
        "files": capture.files,
        "texts": capture.texts,
        "conversation": workspace.conversation,
        "snapshot": bool(capture.commands),
        "session": session and asdict(replace(session, offered=(), sought=None)),
        "loaded": session and [skill.hash for skill in session.loaded],
    }
    return {name: value for name, value in context.items() if value}


def to_stored(request: Request) -> dict[str, Any]:
    """For `Texts.pack`. The slot and the key are stored beside it."""
    stored = {
        "model": vars(request.model),
        "system": hide(request.system),
        "instruction": request.instruction,
        "schema": request.schema and Whole(request.schema),
        "context": hide_within(request.context),  # a variable or a server's header may hold a key
    }
    payload = {k: v if isinstance(v, str) else Whole(v) for k, v in request.payload.items()}
    return {**{name: value for name, value in stored.items() if value}, "payload": payload}


def from_stored(slot: Slot, key: str, stored: Mapping[str, Any]) -> Request:
    return Request(
        slot=slot,
        model=ModelRef(**stored["model"]),
        payload=stored["payload"],
        system=stored.get("system", ""),
        instruction=stored.get("instruction", ""),
        schema=stored.get("schema"),
        context=stored.get("context", {}),
        key=key,
    )
