"""The text that the precision judge may rely on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..core.errors import AissertError
from ..core.evidence import MCP_PREFIX, Evidence
from ..formats.text import decode
from ..runs.texts import Joined
from .items import Item

_SHORTEST_ECHO = 20


def grounding_of(item: Item, mode: str, evidence: Evidence | None) -> str:
    """The item's files count as they were given, never as the agent left them."""
    facts = "\n".join(fact.text for fact in item.facts)
    if mode == "reference":
        return facts
    return Joined((item.snapshot, *_files(item), *_replies(evidence), "\n\n", facts))


def _files(item: Item) -> Iterator[str]:
    for name, data in sorted(item.agent_config.files.items()):
        with suppress(AissertError):  # not text
            yield from (f"\n\nFile {name}:\n", _decoded(data, name))


_decoded = lru_cache(maxsize=32)(decode)  # many items may share one large file


def _replies(evidence: Evidence | None) -> Iterator[str]:
    """A server may hand back what the agent wrote, which must not vouch for itself."""
    written: set[str] = set()
    for call in evidence.tool_calls if evidence else ():
        written.update(text for text in _strings(call.arguments) if len(text) >= _SHORTEST_ECHO)
        if call.tool.startswith(MCP_PREFIX):
            reply = call.result
            for text in sorted(written, key=lambda text: (-len(text), text)):
                reply = reply.replace(text, "[the agent's own words]")
            yield from (f"\n\nReply from {call.tool}:\n", reply)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
