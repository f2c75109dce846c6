"""Lets calls that judge the same long text pay for it once."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ...core.request import Request

_SHORTEST = 4096  # characters; the API caches no prefix of under about 1,024 tokens
_FACTS = ',"facts":['  # cannot occur within a JSON string, where a quote is escaped


def shared_prefix(request: Request) -> str:
    """The prompt up to its facts, if that is long and the facts are asked one at a time.

    No other prompt is worth it, since writing to the cache costs more than a plain call.
    """
    if len(request.payload.get("facts", ())) != 1:
        return ""
    prefix = request.prompt.rpartition(_FACTS)[0]
    return prefix if len(prefix) >= _SHORTEST else ""


class CacheGate:
    """Holds calls back until the first with their prefix has ended. Till then, each would miss."""

    def __init__(self) -> None:
        self._firsts: dict[int, threading.Event] = {}

    @contextmanager
    def passing(self, prefix: str) -> Iterator[None]:
        own = threading.Event()
        first = self._firsts.setdefault(hash(prefix), own) if prefix else own
        if first is not own:
            first.wait()  # which its time-out, and the end of the run, both bound
        try:
            yield
        finally:
            own.set()
