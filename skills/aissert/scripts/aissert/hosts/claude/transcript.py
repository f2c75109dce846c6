"""What Claude Code's agent said and did, from its events. Each event holds one block."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.denials import is_blocked
from ...core.evidence import ToolUse
from ..events import text_of
from ..tool_uses import tool_use

Event = Mapping[str, Any]

# With these the host sends the model on after a message that was whole.
_AFTER_A_WHOLE_MESSAGE = ("Stop hook feedback", "[structured-output-enforce]", "<task-notif")
_AFTER_A_REFUSAL = "Your response above was stopped"  # even one with no text
_WAKING = ("init", "task_notification")


class Transcript:
    """`messages` are the main agent's. The calls include those of its subagents."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        self.messages: list[str] = []
        self._uses: list[tuple[Event, int]] = []
        self._with_calls: set[str] = set()  # the ids of messages
        open_message = None
        for event in events:
            for block in _blocks(event, "assistant"):
                if block.get("type") == "tool_use":
                    self._uses.append((block, len(self.messages)))
                    self._with_calls.add(event["message"].get("id"))
                    open_message = None if _is_own(event) else open_message
                elif block.get("type") == "text" and _is_own(event):
                    if open_message and open_message == event["message"].get("id"):
                        self.messages[-1] += block["text"]
                    elif block["text"].strip():
                        self.messages.append(block["text"])
                        open_message = event["message"].get("id")

    @property
    def models(self) -> list[str]:
        """Those that answered the main agent, in order."""
        return [event["message"].get("model", "") for event in filter(_is_own, self._events)]

    def calls(self, folder: Path, offline: bool) -> list[ToolUse]:
        blocks = (block for event in self._events for block in _blocks(event, "user"))
        results = {b["tool_use_id"]: b for b in blocks if b.get("type") == "tool_result"}
        denials = {
            denial.get("tool_use_id"): denial
            for event in self._events
            for denial in event.get("permission_denials") or ()
        }
        shown = {block["id"] for block, _ in self._uses}
        unshown = [
            ({"id": key, "name": denial["tool_name"], "input": denial.get("tool_input")}, 0)
            for key, denial in denials.items()
            if key not in shown
        ]
        calls = []
        for block, before in (*unshown, *self._uses):
            result = results.get(block["id"], {"is_error": True})
            name, output = block["name"], text_of(result.get("content"))
            error = bool(result.get("is_error"))
            denied = block["id"] in denials or (
                name == "Bash" and is_blocked(output, error, offline)
            )
            use = tool_use(
                name, block.get("input") or {}, output, folder, error=error, denied=denied
            )
            calls.append(replace(use, messages_before=before))
        return calls

    def host_prompts(self) -> Iterator[tuple[str, bool]]:
        """What the host itself put in the conversation, and whether that follows a broken reply.

        It then reports only what comes next as the result, and calls that a success. An older
        version shows no prompt, which is then empty.
        """
        spoken = None  # the id of a message with text and no call, which should have been the last
        for event in filter(_is_main, self._events):
            if _is_own(event):
                message = event["message"].get("id")
                if spoken not in (None, message):
                    yield "", True
                if _has_text(event):
                    spoken = None if message in self._with_calls else message
            elif event.get("isSynthetic") or event.get("is_api_error_message"):
                text = text_of(event["message"].get("content"))
                is_resumed = bool(spoken) and not text.startswith(_AFTER_A_WHOLE_MESSAGE)
                yield text, is_resumed or text.startswith(_AFTER_A_REFUSAL)
                spoken = None
            elif _starts_a_turn(event):
                spoken = None


def _has_text(event: Event) -> bool:
    return any(block.get("text", "").strip() for block in _blocks(event, "assistant"))


def _starts_a_turn(event: Event) -> bool:
    """Whether it gives the agent cause to speak again: a result, a Stop hook, or finished work."""
    is_hook = event.get("hook_event") in ("Stop", "SubagentStop")
    return is_hook or event.get("type") in ("user", "result") or event.get("subtype") in _WAKING


def _is_main(event: Event) -> bool:
    """A skill with `context: fork` has a subagent in the main agent's place."""
    parent = event.get("parent_tool_use_id")
    return not parent or parent.startswith("forked-command")


def _is_own(event: Event) -> bool:
    """Whether it is the main agent's: not a subagent's, nor one that the host made up."""
    is_said = event.get("type") == "assistant" and _is_main(event)
    return is_said and event["message"].get("model") != "<synthetic>"


def _blocks(event: Event, kind: str) -> list[Event]:
    content = event["message"].get("content") if event.get("type") == kind else None
    return content if isinstance(content, list) else []
