"""Maps a case of several turns: ragas's list of messages, or deepeval's scenario and turns."""

from __future__ import annotations

import ast
from contextlib import suppress
from typing import Any

from ...core.errors import AissertError
from ...formats.jsonfile import parse_json
from ...formats.records import Record
from .draft import CRITERION, Draft, as_text

_USERS = ("human", "user")


def is_deepevals(record: Record) -> bool:
    return record.has("scenario", "turns") and record.has("scenario", "expected_outcome")


def add_conversation(draft: Draft, record: Record, given: Any) -> bool:
    """Whether the case is one. `given` is its input, if it has one.

    Only the user's messages are kept, since the skill gives its own answers.
    """
    later = _as_list(record.take("turns"), record)
    messages = [
        *(_as_list(given, record) if _are_messages(_as_list(given, record)) else [given]),
        *later,
    ]
    scenario = as_text(record.take("scenario") or "").strip() if given is None else ""
    if not (later or scenario or _are_messages(messages)):
        return False
    said = [text for message in messages if (text := _users_words(message))]
    draft.snapshot = said[0] if said else scenario
    if said[1:]:
        draft.settings["turns"] = said[1:]
    if not said:
        who = as_text(record.take("user_description") or "").strip()
        knows = [{"id": "who", "text": who}] if who else []
        draft.settings["user"] = {"goal": scenario, "knows": knows}
        draft.problems.append(
            "it has no first message, so its scenario is the input. Reword that as the user would "
            'say it, and move what they would tell only if asked to "knows".'
        )
    elif scenario:
        draft.note("scenario", scenario)
    # What such a case expects is an outcome of the whole conversation, and no text of an answer.
    for outcome in filter(None, (draft.answer, record.take("expected_outcome"))):
        draft.statements.append((CRITERION, as_text(outcome).strip()))
    draft.answer = ""
    return True


def _as_list(value: Any, record: Record) -> list[Any]:
    """In a table's cell, ragas writes it as Python does, and deepeval as JSON."""
    if isinstance(value, str) and record.is_row and value.lstrip().startswith("["):
        with suppress(AissertError):
            value = parse_json(value, "")
        with suppress(SyntaxError, TypeError, ValueError, RecursionError):
            value = ast.literal_eval(value.strip()) if isinstance(value, str) else value
    return value if isinstance(value, list) else []


def _are_messages(values: list[Any]) -> bool:
    return bool(values) and all(
        isinstance(value, dict) and "content" in value and ("role" in value or "type" in value)
        for value in values
    )


def _users_words(message: Any) -> str:
    if not isinstance(message, dict):
        return as_text(message or "").strip()
    is_users = str(message.get("role") or message.get("type")).lower() in _USERS
    return as_text(message.get("content") or "").strip() if is_users else ""
