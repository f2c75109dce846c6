"""What Codex's agent said, from its events and its log."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..events import text_of

Entry = Mapping[str, Any]

NOT_TOOLS = ("agent_message", "reasoning", "error")


class Messages:
    """`texts` are the agent's messages. The pieces of one answer are joined into one.

    `is_broken` is whether a stream broke after a part of an answer. Codex then asks the model
    again, and only its log shows the first such retry over a websocket.
    """

    def __init__(self, events: Sequence[Entry], log: Sequence[Entry]) -> None:
        self.texts: list[str] = []
        self._places: list[int] = []  # for each piece, the number of messages up to it
        self._before: dict[str, int] = {}
        followed = list(_followed_at_once(log))
        self.is_broken = any(is_apart for _, _, is_apart in followed)
        pairs = {(first, second) for first, second, _ in followed}
        last: Entry = {}
        self._is_answered = False
        for event in events:
            item = event.get("item") or {}
            if event.get("type") == "error":
                self.is_broken |= _is_of_the_answer(last)
            elif item.get("type") == "agent_message":
                if event["type"] == "item.completed" and item["text"].strip():
                    self._add(item["text"], (last.get("text"), item["text"]) in pairs)
                    last, self._is_answered = item, True
            elif item and item.get("type") not in NOT_TOOLS and item["id"] not in self._before:
                self._before[item["id"]] = len(self.texts)
                self._is_answered &= last.get("phase") == "final_answer"
                last = last if self._is_answered else {}

    @property
    def final(self) -> str:
        """What it said before a tool call, and never followed up, is no answer."""
        return self.texts[-1] if self._is_answered else ""

    def before_item(self, item: Entry) -> int:
        """How many messages came before a tool's item began."""
        return self._before.get(item["id"], 0)

    def after_pieces(self, count: int) -> int:
        """How many messages that many of the log's make."""
        return [0, *self._places][min(count, len(self._places))]

    def _add(self, text: str, goes_on: bool) -> None:
        self.texts.append(f"{self.texts.pop()}\n\n{text}" if goes_on else text)
        self._places.append(len(self.texts))


def said_in(entry: Entry) -> str:
    """The text of an entry of the log, if it is the agent's message."""
    is_own = entry.get("type") == "message" and entry.get("role") == "assistant"
    text = text_of(entry.get("content"), joint="") if is_own else ""
    return text if text.strip() else ""


def _is_of_the_answer(message: Entry) -> bool:
    return bool(message) and message.get("phase") != "commentary"


def _followed_at_once(log: Sequence[Entry]) -> Iterator[tuple[str, str, bool]]:
    """Two pieces with no call or prompt between, and whether the first's stream broke.

    A response that ended well leaves a record with its id.
    """
    last: Entry = {}
    has_ended = is_recorded = False
    for entry in log:
        kind = entry.get("type", "")
        if text := said_in(entry):
            if _is_of_the_answer(last):
                yield said_in(last), text, has_ended and not is_recorded
            last, has_ended, is_recorded = entry, False, False
        elif kind.endswith("_call") or (kind == "message" and entry.get("role") != "assistant"):
            last = {}
        has_ended |= kind == "token_count"
        is_recorded |= "response_id" in entry
