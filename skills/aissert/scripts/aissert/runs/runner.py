"""Takes plans from their first request to their reports, alone or together, or estimates them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Union

from ..core.caller import Caller
from ..core.command_line import command_line
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..hosts.binding import BoundBackend
from ..hosts.dispatch import Dispatcher, OpenHosts
from ..hosts.options import AUTO
from ..report.files import remove_reports, write_outputs, write_reports
from ..report.numbers import counted
from . import scheduler
from .estimate import Estimate, report_of
from .folder import RUNS, is_run, locked, new_folder
from .lane import Ending, Lane
from .ledger import Ledger
from .options import RunOptions
from .plan import Plan, Scored
from .pool import Pool
from .recording import Recording, read_settings, save
from .usage import model_calls
from .work import PlanWork


@dataclass(frozen=True)
class PlannedRun:
    """`bound` are the backends that the plan's requests name, the target's first.

    `earlier` is a run whose answers are taken, for a plan that has no `--reuse` of its own.
    """

    plan: Plan
    bound: Sequence[BoundBackend]
    options: RunOptions
    caller: Caller
    earlier: Path | None = None


Done = Callable[[Union[Outcome, Exception]], None]  # takes what came of a run


def run(planned: PlannedRun) -> Outcome:
    options, results = planned.options, list[Union[Outcome, Exception]]()
    pool = Pool(options.limits)
    if options.dry_run:
        return Outcome(report_of(estimate(planned, pool), options.prices))
    run_together([(planned, results.append)], pool, planned.caller)
    if isinstance(results[0], Exception):
        raise results[0]
    return results[0]


def run_together(runs: Iterable[tuple[PlannedRun, Done]], pool: Pool, caller: Caller) -> bool:
    """Each has its own folder, and a fault in one stops no other. Returns whether interrupted."""
    hosts = OpenHosts()

    def lanes(everything: ExitStack) -> Iterator[Lane]:
        for planned, done in runs:
            own = everything.enter_context(ExitStack())
            try:
                lane = _Start(planned, pool, hosts, own).lane(done)
            except Exception as error:
                own.close()
                done(error)
            else:
                yield lane

    with ExitStack() as everything:
        return scheduler.run(lanes(everything), pool, caller)


def estimate(planned: PlannedRun, pool: Pool) -> Estimate:
    ledger = Ledger(planned.options.run_dir or planned.caller.folder / RUNS / "none")
    work = PlanWork(planned.plan, ledger, pool.shared, planned.earlier)
    return planned.plan.estimate(work.ask)


class _Start:
    """One start of a run. It holds the folder and the hosts until `held` is closed."""

    def __init__(self, planned: PlannedRun, pool: Pool, hosts: OpenHosts, held: ExitStack) -> None:
        plan, caller = planned.plan, planned.caller
        self._planned, self._pool, self._held = planned, pool, held
        self._limits = planned.options.limits
        self._folder = folder = planned.options.run_dir or new_folder(plan.label, caller.folder)
        caller.say(f"Run folder: {shown(folder)}")
        held.enter_context(locked(folder))
        _refuse_overwrite(folder, plan.may_replace)
        self._hosts = held.enter_context(closing(Dispatcher(planned.bound, folder, hosts)))
        self._ledger = ledger = Ledger(folder)
        self._work = work = PlanWork(
            plan, ledger, pool.shared, planned.earlier, self._hosts.waiting_ids()
        )
        remove_reports(folder)
        if ledger.calls or planned.earlier:
            ledger.reopen(e.key for e in plan.to_repeat(work.recording(), self._hosts.continuing))
        save(recording := work.recording(), ledger)
        for exchange in recording.exchanges:
            if plan.is_shared(exchange.request):
                pool.shared.add_held(exchange)
        for line in self._hosts.models(e.request for e in recording.exchanges if not e.call):
            caller.say(line)
        self._before = len(ledger.calls)

    def lane(self, done: Done) -> Lane:
        def end(ending: Ending) -> None:
            result: Outcome | Exception
            try:
                with self._held:
                    result = ending.fault or self._finish(ending)
            except Exception as error:
                result = error
            done(result)

        models = {backend.model for backend in self._planned.bound}
        return Lane(self._work, self._hosts, self._ledger, self._limits, end, models)

    def _finish(self, ending: Ending) -> Outcome:
        planned, ledger, folder = self._planned, self._ledger, self._folder
        plan, stored = planned.plan, {call.key for call in ledger.calls[self._before :]}
        pending = self._hosts.publish(ending.deferred, stored)
        save(recording := self._work.recording(), ledger)
        own = model_calls(e for e in recording.exchanges if not plan.is_shared(e.request))
        shared = model_calls(e for e in recording.exchanges if plan.is_shared(e.request))
        self._pool.count(own, shared, self._limits.prices)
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
        steps = _next_steps(report, folder, _same_run(planned, folder))
        return Outcome(report, steps, interrupted=ending.interrupted)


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


def _same_run(planned: PlannedRun, folder: Path) -> str:
    words = list(planned.caller.words)
    if planned.options.backend == AUTO and planned.bound:
        words += ["--backend", planned.bound[0].model.backend]
    if not planned.options.run_dir:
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
