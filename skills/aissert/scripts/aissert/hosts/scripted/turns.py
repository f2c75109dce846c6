"""What a script sees of a request, and what it may answer, in terms of no one API."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelRequest:
    """One request to the model. `body` is the JSON as it arrived."""

    path: str
    headers: Mapping[str, str]
    body: Mapping[str, Any]
    model: str
    system: str
    user_text: str
    tools: tuple[str, ...]
    tool_results: tuple[str, ...]
    turn: int


@dataclass(frozen=True)
class ToolCall:
    """`text` is for a tool that takes free text in place of arguments, as Codex has."""

    name: str
    arguments: Mapping[str, Any]
    text: str | None = None


@dataclass(frozen=True)
class Turn:
    """The model's answer. With an HTTP error `status`, `text` is the error's message.

    `edit` changes it once it is in the API's format, to act out a fault.
    """

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    status: int = 200
    cut_off: bool = False
    model: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    edit: Callable[[HttpResponse], HttpResponse] | None = None


@dataclass(frozen=True)
class HttpResponse:
    """A turn in one API's wire format: a JSON body, or server-sent events.

    If it is `dropped`, the connection closes while the client still expects more.
    """

    body: Mapping[str, Any] | None = None
    events: tuple[Mapping[str, Any], ...] = ()
    last_data: str = ""
    dropped: bool = False


def new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex}"


def synthetic_tokens(value: object) -> int:
    """A stand-in for a token count, so that usage has something to add up."""
    return len(str(value)) // 4 + 1
