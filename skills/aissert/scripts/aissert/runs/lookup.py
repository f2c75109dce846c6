"""Finds what a run folder holds for a request, under today's key or that of version 1."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..core.request import ORACLE, Request
from . import version1
from .exchange import Exchange
from .ledger import Ledger
from .requests import key_of


class Lookup:
    """`waiting` are the ids of the jobs that the folder has handed out to a relay."""

    def __init__(self, kind: str, ledger: Ledger, waiting: Collection[str] = ()) -> None:
        self._kind, self._ledger, self._waiting = kind, ledger, waiting
        old_calls = any(len(call.key) == version1.KEY_LENGTH for call in ledger.calls)
        self._may_be_old = old_calls or bool(waiting)
        self._ended: dict[str, Exchange] = {}

    def find(self, request: Request) -> Exchange:
        """A request that has a key keeps it."""
        key = request.key or self._key(request)
        # An ended exchange is kept, since it holds what has been read out of its reply.
        if (known := self._ended.get(key)) and known.call is self._ledger.end(key):
            return known
        exchange = self._ledger.exchange(replace(request, key=key))
        if exchange.call:
            self._ended[key] = exchange
        return exchange

    def _key(self, request: Request) -> str:
        key = key_of(request)
        if not self._may_be_old or key in self._ledger or request.role == ORACLE:
            return key
        old = replace(request, key=version1.key_of(self._kind, request))
        return old.key if old.key in self._ledger or old.id in self._waiting else key
