"""Tells a reasoning model's answer from its thoughts."""

from __future__ import annotations

import json
import re

from ...core.request import Request

_OPEN, _CLOSE = "<think>", "</think>"
_QUOTED = re.compile(r"""([`"'])</think>\1""")
_ALONE = re.compile(r"^</think>[ \t\r]*$", re.MULTILINE)


def answer_in(text: str, reasoning: str, request: Request) -> str:
    """`reasoning` is what the server itself set apart.

    Under a schema, a model may never close its thoughts, and its JSON is then taken for them.
    """
    thoughts, answer = _split(text, request)
    if answer.strip() or not request.schema:
        return answer
    thoughts = (reasoning or thoughts).strip()
    return thoughts if thoughts.rstrip("`\r\n").endswith("}") else ""


def _split(text: str, request: Request) -> tuple[str, str]:
    if text.lstrip().startswith(_OPEN):
        thoughts, _, answer = text.lstrip().removeprefix(_OPEN).partition(_CLOSE)
        return thoughts, answer.lstrip()
    end = _lone_close(text, request)
    return ("", text) if end is None else (text[:end], text[end + len(_CLOSE) :].lstrip())


def _lone_close(text: str, request: Request) -> int | None:
    """Where thoughts end that a chat template opened. An answer may also just speak of the tag."""
    at = text.find(_CLOSE)
    if at < 0 or _OPEN in text[:at] or (request.schema and _is_json(text)):
        return None
    is_a_topic = "/think>" in request.system + request.prompt
    if is_a_topic or _QUOTED.match(text, max(at - 1, 0)):
        alone = _ALONE.search(text)
        at = alone.start() if alone else -1
    is_in_code = text.count("```", 0, at) % 2 and "```" in text[at:]
    return None if at < 0 or is_in_code else at


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
