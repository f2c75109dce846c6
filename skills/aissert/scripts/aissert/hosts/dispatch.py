"""Sends each request of a run to the host of its model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.request import ORACLE, UNDER_TEST, ModelRef, Reply, Request
from .base import Host, HostSettings
from .binding import BoundBackend
from .mailbox import Mailbox
from .trials import TrialRunner, needs_stage


class OpenHosts:
    """One host for all the runs that reach a model in the same way, while any of them lasts.

    They then share its connections, its spare processes and what it has found out.
    """

    def __init__(self) -> None:
        self._by_settings: dict[HostSettings, Host] = {}
        self._users: Counter[Host] = Counter()

    def take(self, backend: BoundBackend, run_folder: Path) -> Host:
        host = self._by_settings.get(backend.settings) if backend.settings else None
        if host is None or not self._users[host] or host.capabilities.relayed:
            host = backend.open(run_folder)
        if backend.settings:
            self._by_settings[backend.settings] = host
        self._users[host] += 1
        return host

    def give_back(self, host: Host) -> None:
        self._users[host] -= 1
        if not self._users[host]:
            host.close()


class Dispatcher:
    """The backend that the scheduler calls. Opening it starts no process and writes no file."""

    def __init__(
        self, bound: Sequence[BoundBackend], run_folder: Path, shared: OpenHosts | None = None
    ) -> None:
        self._shared = shared or OpenHosts()
        self._hosts: dict[tuple[ModelRef, bool], Host] = {}
        for backend in bound:
            if (backend.model, backend.for_judges) not in self._hosts:
                self._hosts[backend.model, backend.for_judges] = self._shared.take(
                    backend, run_folder
                )
        self._taken = list(self._hosts.values())
        self._trials = TrialRunner()
        self._mailbox = Mailbox(run_folder)

    def call(self, request: Request, timeout: float) -> Reply:
        if request.role == ORACLE:
            return self._trials.run_oracles(request, timeout)
        host = self._host_for(request)
        if host.capabilities.relayed:
            self._mailbox.claim(request)
        if needs_stage(host.capabilities, request.workspace):
            return self._trials.run(host, request, timeout)
        return host.complete(request, timeout)

    def models(self, requests: Iterable[Request]) -> Iterator[str]:
        """A line on each real model, unless these requests need none."""
        asked = (request for request in requests if request.role != ORACLE)
        if all(r.workspace and r.workspace.session and r.workspace.session.script for r in asked):
            return
        for (model, for_judges), host in self._hosts.items():
            with suppress(AissertError, AttemptFailed, OSError):  # its first call reports that
                if not host.capabilities.relayed and (name := host.model_name()):
                    side = "Judges' model" if for_judges else "Model"
                    yield f"{side}: {name} ({model.backend})"

    def close(self) -> None:
        while self._taken:
            self._shared.give_back(self._taken.pop())
        self._trials.close()

    @property
    def continuing(self) -> bool:
        """Whether this start is only a relay's next round, which should not re-ask failures."""
        is_relayed = any(host.capabilities.relayed for host in self._hosts.values())
        return is_relayed and self._mailbox.is_waiting()

    def waiting_ids(self) -> set[str]:
        """The ids of the requests that the run's mailbox has published, or has a reply to."""
        return self._mailbox.waiting_ids()

    def publish(self, deferred: Sequence[Request], stored: Container[str]) -> list[dict[str, str]]:
        """See `Mailbox.publish`. Call it after every run, to clear what an earlier one left."""
        return self._mailbox.publish(deferred, stored)

    def _host_for(self, request: Request) -> Host:
        is_judging = request.role not in UNDER_TEST
        own = self._hosts.get((request.model, is_judging))
        return own or self._hosts[request.model, not is_judging]
