"""`--reuse`: an earlier run's replies, for the requests that have not changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...core.request import Request
from ...runs.exchange import Call, models_by_side
from ...runs.ledger import Ledger
from ...runs.lookup import Lookup
from ...runs.recording import open_recording
from .score import score
from .spec import read_spec
from .targets import reused


class Reuse:
    """The earlier run need not be finished. What it would itself ask again is not taken."""

    def __init__(self, folder: Path) -> None:
        ledger = Ledger(folder)
        recording = open_recording(folder, ledger)
        scored = score(read_spec(recording), recording.exchanges)
        self._folder = folder.resolve()
        self._lookup = Lookup(recording.kind, ledger)
        self._faulty = {exchange.key for exchange in scored.to_repeat}
        self._lacking: set[str] = set()  # a waiting request is looked up often, and may be large
        self._judge = scored.spec.judge
        self._judge_models = models_by_side(recording.exchanges)["judge"]

    def is_in(self, folder: Path) -> bool:
        return self._folder == folder.resolve()

    def calls_for(self, request: Request, judge_models: Sequence[str]) -> Sequence[Call]:
        """`judge_models` answered today's canary. One name may stand for a new model by now."""
        known = judge_models and self._judge_models
        if known and request.model == self._judge and judge_models[-1] != self._judge_models[-1]:
            return ()
        if request.key not in self._lacking:
            earlier = self._lookup.find(replace(request, key=""))
            if earlier.settled and earlier.key not in self._faulty:
                return reused(earlier)
            self._lacking.add(request.key)
        return ()
