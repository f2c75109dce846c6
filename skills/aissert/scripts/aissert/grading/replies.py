"""Takes the one JSON object out of any model's reply, or says why it is refused."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ..checks.shape import misfits
from ..core.errors import AissertError
from ..core.files import shown
from ..core.request import Request
from ..formats.jsonfile import DECODER
from ..runs.attempts import Objection
from ..runs.exchange import Exchange

T = TypeVar("T")

_OBJECT_START = re.compile(r'\{\s*"')
_MOST_REASONS = 5


class BadReply(Exception):
    """The message is given back to the model."""


class UnfinishedReply(BadReply):
    """Its JSON stops half-way, as at a token limit."""


def fitting_object(request: Request, text: str, key: str) -> dict[str, Any]:
    """The reply's one object, which has `key`, if it fits the request's schema."""
    reply = only_object(text, key)
    require_fit(reply, request)
    return reply


def require_fit(reply: Mapping[str, Any], request: Request) -> None:
    if faults := list(misfits(reply, request.schema or {})):
        raise BadReply(f"it does not match the schema: {brief(faults)}")


def objection_to(
    read: Callable[[Request, str], object], request: Request, text: str
) -> Objection | None:
    """What is wrong with a reply that `read` cannot take."""
    try:
        read(request, text)
    except BadReply as fault:
        return Objection(str(fault))
    return None


def stored(read: Callable[[Request, str], T], exchange: Exchange) -> T:
    """What `read` makes of a reply that was accepted."""
    try:
        return read(exchange.request, exchange.text)
    except BadReply as fault:
        raise AissertError(
            f"{shown(exchange.source)}: the reply for {exchange.slot} has been altered: {fault}. "
            "Restore the file, or delete that line and run again."
        ) from None


def brief(faults: Sequence[str]) -> str:
    rest = len(faults) - _MOST_REASONS
    return "; ".join(faults[:_MOST_REASONS]) + (f"; and {rest} more" if rest > 0 else "")


def only_object(text: str, key: str) -> dict[str, Any]:
    """The one object that has `key`. A broken one counts, or an echo could stand in for it."""
    if not text.strip():
        raise BadReply("it is empty")
    candidates: list[dict[str, Any] | BadReply] = []
    opening = re.compile(rf'\{{\s*"{key}"')
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = DECODER.raw_decode(text, start.start())
        except RecursionError:
            raise BadReply("its JSON is nested too deeply") from None
        except ValueError as error:
            position = start.end()
            if opening.match(text, start.start()):
                kind = UnfinishedReply if _is_at_the_end(error) else BadReply
                candidates.append(kind("its JSON is cut off or malformed"))
        else:
            if key in value:
                candidates.append(value)
    if len(candidates) != 1:
        count = len(candidates) or "no"
        raise BadReply(f'it holds {count} JSON objects with "{key}", and must hold exactly one')
    if isinstance(candidates[0], BadReply):
        raise candidates[0]
    return candidates[0]


def _is_at_the_end(error: ValueError) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip()
