"""Finds what a run folder holds for a request, under today's key or an older one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ..core.request import ORACLE, Request
from . import version1
from .exchange import Exchange
from .ledger import Ledger
from .requests import key_of


class Lookup:
    """`waiting` are the ids of the jobs that the folder has handed out to a relay.

    `former` gives a request as it was made when its skill had another hash for the same files.
    """

    def __init__(
        self,
        kind: str,
        ledger: Ledger,
        former: Callable[[Request], Iterable[Request]],
        waiting: Collection[str] = (),
    ) -> None:
        self._kind, self._ledger, self._former, self._waiting = kind, ledger, former, waiting
        self._is_used = bool(ledger.calls or waiting)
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

    def is_outdated(self, exchange: Exchange, test: Callable[[Exchange], object]) -> bool:
        """A conversation is had again from its start, if any turn of it is outdated."""
        return any(map(test, self._ledger.onwards(exchange)))

    def _key(self, request: Request) -> str:
        key = key_of(request)
        if not self._is_used or key in self._ledger or request.role == ORACLE:
            return key
        former = list(self._former(request))
        keys = [key, *map(key_of, former)]
        if self._may_be_old:
            keys += (version1.key_of(self._kind, asked) for asked in (request, *former))
        held = (k for k in keys if k in self._ledger or replace(request, key=k).id in self._waiting)
        return next(held, key)
