"""The text that the precision judge may rely on. Stored runs depend on its exact form."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...core.errors import AissertError
from ...core.evidence import MCP_PREFIX, Evidence
from ...formats.text import decode
from .items import Item

_SHORTEST_ECHO = 20


def grounding_of(item: Item, mode: str, evidence: Evidence | None) -> str:
    """The item's files count as they were given, never as the agent left them."""
    facts = "\n".join(fact.text for fact in item.facts)
    if mode == "reference":
        return facts
    return "\n\n".join((item.snapshot, *_files(item), *_replies(evidence), facts))


def _files(item: Item) -> Iterator[str]:
    for name, data in sorted(item.agent_config.files.items()):
        with suppress(AissertError):  # not text
            yield f"File {name}:\n{decode(data, name)}"


def _replies(evidence: Evidence | None) -> Iterator[str]:
    """A server may hand back what the agent wrote, which must not vouch for itself."""
    written: set[str] = set()
    for call in evidence.tool_calls if evidence else ():
        written.update(text for text in _strings(call.arguments) if len(text) >= _SHORTEST_ECHO)
        if call.tool.startswith(MCP_PREFIX):
            reply = call.result
            for text in sorted(written, key=lambda text: (-len(text), text)):
                reply = reply.replace(text, "[the agent's own words]")
            yield f"Reply from {call.tool}:\n{reply}"


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
