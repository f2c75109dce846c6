"""What an API's error means for the run: stop, slow down, ask in another way, or try again."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

from ...core.attempt import AttemptFailed, Busy
from ...core.errors import AissertError

_OUT_OF_CREDIT = ("insufficient_quota", "credit balance", "usage limits")
_STATUS_OF_NAME = {
    **dict.fromkeys(("authentication_error", "invalid_api_key"), 401),
    **dict.fromkeys(("not_found_error", "model_not_found"), 404),
    **dict.fromkeys(("rate_limit_error", "rate_limit_exceeded", "insufficient_quota"), 429),
    **dict.fromkeys(("api_error", "server_error"), 500),
    "overloaded_error": 529,
}


class Refused(AttemptFailed):
    """The server did not like this request's body."""


def failure(status: int, said: str, text: str, headers: Message, key_name: str) -> Exception:
    """`said` names the server and its message, and `text` is all that it sent."""
    if status in (401, 403, 407):
        return AissertError(f"{said} Set {key_name} to a key that this server accepts.")
    if status == 402 or (status < 500 and any(m in text.lower() for m in _OUT_OF_CREDIT)):
        return AissertError(f"{said} Add credit, or wait for the quota to reset.")
    if status in (404, 405):
        return AissertError(f"{said} Check the model's name, and the path of --base-url.")
    if status in (400, 422, 501) or (status == 500 and "schema" in text.lower()):
        return Refused(said)
    if status in (408, 409, 429) or status >= 500:
        return Busy(said, wait=_retry_after(headers))
    return AttemptFailed(said)


def error_within(reply: Mapping[str, Any]) -> Any:
    """The error, if any, of a gateway that had sent "200 OK" before its provider failed."""
    with suppress(LookupError, TypeError):
        return reply.get("error") or reply["choices"][0]["error"]
    return None


def status_of(error: Any) -> int | None:
    """The HTTP status that such an error stands for."""
    for key in ("code", "status", "type") if isinstance(error, dict) else ():
        word = str(error.get(key))
        if len(word) == 3 and word.isdecimal() and word[0] in "45":
            return int(word)
        if word in _STATUS_OF_NAME:
            return _STATUS_OF_NAME[word]
    return None


def message_in(text: str) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        error = json.loads(text)["error"]
        return error if isinstance(error, str) else str(error["message"])
    return text or "no message"


def _retry_after(headers: Message) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(wait := float(headers.get(name, ""))):
                return max(wait / per_second, 0)
    with suppress(ValueError, TypeError, OverflowError):
        return max(
            parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0
        )
    return None
