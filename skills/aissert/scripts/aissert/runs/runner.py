"""Takes any plan from its first request to its reports, or estimates it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.caller import Caller
from ..core.command_line import command_line
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..core.request import Request, Slot
from ..hosts.binding import BoundBackend
from ..hosts.dispatch import Dispatcher
from ..hosts.options import AUTO
from ..report.files import remove_reports, write_outputs, write_reports
from ..report.numbers import counted
from . import scheduler
from .attempts import Objection
from .estimate import report_of
from .exchange import Exchange
from .folder import RUNS, is_run, locked, new_folder
from .hiding import Checked
from .ledger import Ledger
from .lookup import Lookup
from .options import RunOptions
from .plan import Plan, Scored
from .recording import Recording, read_settings, save


def run(plan: Plan, bound: Sequence[BoundBackend], options: RunOptions, caller: Caller) -> Outcome:
    """`bound` are the backends that the plan's requests name, the target's first."""
    limits = options.limits
    if options.dry_run:
        work = _Work(plan, Ledger(options.run_dir or caller.folder / RUNS / "none"))
        return Outcome(report_of(plan.estimate(work.ask), options.prices))
    folder = options.run_dir or new_folder(plan.label, caller.folder)
    caller.say(f"Run folder: {shown(folder)}")
    with locked(folder):
        _refuse_overwrite(folder, plan.may_replace)
        hosts, ledger = Dispatcher(bound, folder), Ledger(folder)
        work = _Work(plan, ledger, hosts.waiting_ids())
        remove_reports(folder)
        if ledger.calls:
            ledger.reopen(e.key for e in plan.to_repeat(work.recording(), hosts.continuing))
        save(recording := work.recording(), ledger)
        for line in hosts.models(e.request for e in recording.exchanges if not e.call):
            caller.say(line)
        before = len(ledger.calls)
        ending = scheduler.run(work, hosts, ledger, limits, caller)
        pending = hosts.publish(ending.deferred, {call.key for call in ledger.calls[before:]})
        save(recording := work.recording(), ledger)
        scored = plan.finish(recording)
        report = scored.report
        if pending and not ending.stopped:
            details = {**report.details, "pending": pending}
            report = replace(report, waiting=True, errors=(), details=details)
        else:
            report = replace(report, errors=(*ending.stopped, *report.errors))
        write_outputs(scored.outputs, folder)
        if plan.has_reports:
            write_reports(report, folder)
    again = _same_run(caller, options, folder, bound[0].model.backend)
    return Outcome(report, _next_steps(report, folder, again), interrupted=ending.interrupted)


def copy(recording: Recording, scored: Scored, may_replace: Callable[[Recording], bool]) -> Outcome:
    """Make `recording.folder` a run of exchanges that other runs hold. Calls nothing."""
    folder = recording.folder
    with locked(folder):
        _refuse_overwrite(folder, may_replace)
        remove_reports(folder)
        ledger = Ledger(folder)
        for exchange in recording.exchanges:
            held = ledger.end(exchange.key)
            if exchange.call and not (held and held.identity == exchange.call.identity):
                ledger.adopt(exchange.request, exchange.attempts)
        exchanges = [ledger.exchange(exchange.request) for exchange in recording.exchanges]
        save(replace(recording, exchanges=exchanges), ledger)
        write_outputs(scored.outputs, folder)
        write_reports(scored.report, folder)
    return Outcome(scored.report, [f"Report: {shown(folder / 'report.html')}"])


def _refuse_overwrite(folder: Path, may_replace: Callable[[Recording], bool]) -> None:
    if is_run(folder) and not may_replace(held := read_settings(folder)):
        raise AissertError(
            f"{shown(folder)}: holds a run of `{held.kind}`, and this is another kind of run. "
            "Give another --run-dir."
        )


class _Work:
    """A plan and its ledger, as the scheduler sees them."""

    def __init__(self, plan: Plan, ledger: Ledger, waiting: Iterable[str] = ()) -> None:
        self._plan, self._ledger = plan, ledger
        self._lookup = Lookup(plan.kind, ledger, set(waiting))

    def ask(self, request: Request) -> Exchange:
        exchange = self._lookup.find(request)
        if exchange.call:
            return exchange
        if calls := self._plan.earlier_calls(exchange.request, is_new=not exchange.attempts):
            self._ledger.adopt(exchange.request, calls)
            return self._lookup.find(exchange.request)
        return exchange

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

    def review(self, request: Request, text: str) -> Objection | None:
        return self._plan.review(request, text)


def _same_run(caller: Caller, options: RunOptions, folder: Path, backend: str) -> str:
    words = list(caller.words)
    if options.backend == AUTO:
        words += ["--backend", backend]
    if not options.run_dir:
        words += ["--run-dir", shown(folder)]
    return f"Continue with: {command_line(*words)}"


def _next_steps(report: Report, folder: Path, again: str) -> list[str]:
    if not report.waiting:
        page = folder / "report.html"
        steps = [f"Report: {shown(page)}"] if page.exists() else []
        return [*steps, again] if report.errors else steps
    jobs, reply = report.details["pending"], command_line("reply", shown(folder), "JOB", "FILE")
    return [
        f"{counted(len(jobs), 'job')} to answer, each by a new subagent (id, agent, message):",
        *(f"  {job['id']}  {job['agent']}  {shown(folder / job['message'])}" for job in jobs),
        f"With the plugin's hooks, the whole prompt is: JOB in {folder.resolve()}",
        f"Without, hand each reply in with: {reply}",
        again,
    ]
