"""A plan and its ledger, as the scheduler sees them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.request import Request, Slot
from .attempts import Objection
from .exchange import Call, Exchange
from .hiding import Checked
from .ledger import Ledger
from .lookup import Lookup
from .plan import Plan
from .pool import SharedReplies
from .recording import Recording


class PlanWork:
    """Takes a reply from elsewhere, where there is one: `shared`, the plan, or an `earlier` run."""

    def __init__(
        self,
        plan: Plan,
        ledger: Ledger,
        shared: SharedReplies,
        earlier: Path | None,
        waiting: Iterable[str] = (),
    ) -> None:
        self._plan, self._ledger, self._shared = plan, ledger, shared
        self._lookup = Lookup(plan.kind, ledger, plan.former, set(waiting))
        self._stored = {call.key for call in ledger.calls if call.evidence}
        self._earlier = Lookup(plan.kind, Ledger(earlier), plan.former) if earlier else None

    def ask(self, request: Request) -> Exchange:
        exchange = self._lookup.find(request)
        if exchange.key in self._stored:
            self._stored.remove(exchange.key)
            if self._lookup.is_outdated(exchange, self._plan.is_outdated):
                self._ledger.forget([exchange.key])
                exchange = self._lookup.find(exchange.request)
        if exchange.call:
            return exchange
        if calls := self._from_elsewhere(exchange.request, is_new=not exchange.attempts):
            self._ledger.adopt(exchange.request, calls)
            return self._lookup.find(exchange.request)
        return exchange

    def _from_elsewhere(self, request: Request, is_new: bool) -> Sequence[Call]:
        if self._plan.is_shared(request):
            return self._shared.calls_for(request.key, is_new)
        if self._earlier and is_new:
            held = self._earlier.find(replace(request, key=""))
            if held.settled and not self._earlier.is_outdated(held, self._plan.is_outdated):
                return [replace(call, origin=call.identity) for call in held.attempts]
        return self._plan.earlier_calls(request, is_new)

    def recording(self) -> Recording:
        plan, exchanges = self._plan, list(self._plan.exchanges(self.ask))
        folder, calls = self._ledger.path.parent, self._ledger.calls
        return Recording(folder, plan.kind, plan.settings(), plan.paths, exchanges, calls)

    def ready(self, after: Slot | None) -> list[Request]:
        requests = [e.request for e in self._plan.ready(self.ask, after) if not e.call]
        self._ledger.add()
        return requests

    def run_checks(self, exchange: Exchange) -> Checked:
        return self._plan.run_checks(exchange)

    def halted(self) -> bool:
        return self._plan.halted()

    def is_shared(self, request: Request) -> bool:
        return self._plan.is_shared(request)

    def review(self, request: Request, text: str) -> Objection | None:
        return self._plan.review(request, text)
