"""Runs any suite on the chosen backends, and tells the user how to go on if it is not over."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.caller import Caller
from ..core.command_line import command_line
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..hosts import host
from ..hosts.split import SplitBackend
from ..report.numbers import counted
from ..runs import scheduler
from ..runs.attempts import Suite
from ..runs.budget import Limits
from ..runs.ledger import Ledger
from .choose import Choice
from .console import ProgressLine
from .options import limits_of


class Driver:
    """Call `run` under the folder's lock, then pass the suite's report through `settle`."""

    def __init__(self, args: argparse.Namespace, folder: Path, choice: Choice) -> None:
        self._args, self.folder, self._choice = args, folder, choice
        self._limits: Limits = limits_of(args)
        backends = {seat: seat.open(folder) for seat in {choice.target, choice.judge}}
        self._backend = SplitBackend(backends[choice.target], backends[choice.judge])
        self._relay = next((b for b in backends.values() if isinstance(b, host.HostBackend)), None)
        self._stopped: tuple[str, ...] = ()
        self._pending: list[dict[str, str]] = []

    @property
    def continuing(self) -> bool:
        """Whether this start is only a host's next round, and so should not re-ask failed jobs."""
        return self._relay is not None and host.is_waiting(self.folder)

    def run(self, suite: Suite, ledger: Ledger) -> None:
        before = len(ledger.calls)
        ending = scheduler.run(
            suite, self._backend, ledger, self._limits, Caller(progress=ProgressLine())
        )
        self._stopped = ending.stopped
        relay = self._relay or host.HostBackend(self.folder)
        self._pending = relay.publish(ending.deferred, {call.key for call in ledger.calls[before:]})

    def settle(self, report: Report) -> Report:
        """The report, marked as stopped or waiting if the run was."""
        if self._pending and not self._stopped:
            details = {**report.details, "pending": self._pending}
            return replace(report, waiting=True, errors=(), details=details)
        return replace(report, errors=(*self._stopped, *report.errors))

    def result(self, report: Report) -> Outcome:
        again = f"Continue with: {command_line(*self._same_run())}"
        if report.waiting:
            return Outcome(report, [*self._relay_steps(), again])
        page = self.folder / "report.html"
        return Outcome(
            report, [f"Report: {shown(page)}"] * page.exists() + [again] * bool(report.errors)
        )

    def _same_run(self) -> list[str]:
        args, backend = self._args, self._choice.target.who.backend
        words = [*args.name.split(), *args.words]
        words += ["--backend", backend] * (args.backend == "auto")
        return words if args.run_dir else [*words, "--run-dir", shown(self.folder)]

    def _relay_steps(self) -> Sequence[str]:
        folder, jobs = self.folder, self._pending
        reply = command_line("reply", shown(folder), "JOB", "FILE")
        return [
            f"{counted(len(jobs), 'job')} to answer, each by a new subagent (id, agent, message):",
            *(f"  {job['id']}  {job['agent']}  {shown(folder / job['message'])}" for job in jobs),
            f"With the plugin's hooks, the whole prompt is: JOB in {folder.resolve()}",
            f"Without, hand each reply in with: {reply}",
        ]
