"""What the runner asks of a suite."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.report import Report
from ..core.request import Request, Slot
from ..core.skill_reads import changed_reads
from .attempts import Objection
from .estimate import Estimate
from .exchange import Ask, Call, Exchange
from .hiding import Checked
from .recording import Recording
from .requests import context_of


@dataclass(frozen=True)
class Scored:
    """`outputs` are files for the run folder. Running again asks `to_repeat` afresh."""

    report: Report
    outputs: Mapping[str, str | bytes] = field(default_factory=dict)
    to_repeat: Sequence[Exchange] = ()


class Plan(ABC):
    """A run before it is made. Its requests may depend on earlier replies, which `ask` looks up.

    `label` names a new run folder, and `paths` lead to what the run is made from.
    """

    has_reports = True  # False where the run's product is a file of the user's, and no score
    kind: str
    label: str
    paths: Mapping[str, Path]

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """All that scoring needs beside the exchanges, as JSON."""

    @abstractmethod
    def exchanges(self, ask: Ask) -> Iterable[Exchange]:
        """Every request that is known so far."""

    @abstractmethod
    def estimate(self, ask: Ask) -> Estimate: ...

    @abstractmethod
    def finish(self, recording: Recording) -> Scored:
        """Called once, when no call is in flight any more."""

    def ready(self, ask: Ask, after: Slot | None) -> Iterable[Exchange]:
        """Those that may be asked now: all, or the ones that the end of `after` may have freed."""
        return () if after else self.exchanges(ask)

    def review(self, request: Request, text: str) -> Objection | None:
        """What is wrong with a reply, if it should be asked for again."""
        return None

    def run_checks(self, exchange: Exchange) -> Checked:
        """The outcomes of the checks on a trial, before a secret in it is hidden."""
        return {}

    def halted(self) -> bool:
        """Whether the requests that are still to be asked have become pointless."""
        return False

    def is_shared(self, request: Request) -> bool:
        """Whether one reply serves all the runs of a command, as that to a canary line does."""
        return False

    def earlier_calls(self, request: Request, is_new: bool) -> Sequence[Call]:
        """Calls from elsewhere that answer the request. It `is_new` if this run never asked it."""
        return ()

    def former(self, request: Request) -> Iterable[Request]:
        """The request as older runs made it, when a skill's hash covered its whole plugin."""
        if not (request.workspace and request.workspace.skills):
            return ()
        then = context_of(request.workspace.as_first_hashed())
        hashes = {key: then[key] for key in ("skill", "loaded") if key in request.context}
        return (replace(request, context={**request.context, **hashes}),)

    def is_outdated(self, exchange: Exchange) -> bool:
        """Whether a stored trial read a file of its plugin that has changed since."""
        workspace = exchange.request.workspace
        return bool(workspace and changed_reads(exchange.evidence, workspace.skills))

    def to_repeat(self, recording: Recording, continuing: bool) -> Iterable[Exchange]:
        """What a new start asks afresh. A relay's next round is only `continuing`."""
        return () if continuing else (e for e in recording.exchanges if e.failed)

    def may_replace(self, held: Recording) -> bool:
        """Whether it may go into the folder of this other run."""
        return held.kind == self.kind
