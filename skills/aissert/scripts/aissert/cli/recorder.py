"""Takes a run from its settings to its reports: lock, resume, ask, score, write."""

from __future__ import annotations

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..backends import host
from ..backends.split import SplitBackend
from ..core.backend import Backend
from ..core.files import shown
from ..core.report import Report
from ..core.skill import Skill
from ..engine import scheduler
from ..engine.folder import is_run, locked
from ..engine.ledger import Ledger
from ..report.files import remove_reports, write_outputs, write_reports
from ..report.numbers import counted
from ..suites.facts.plan import FactSuite
from ..suites.facts.recording import Recording
from ..suites.facts.score import score
from ..suites.facts.spec import Spec, load_spec, save_spec
from .choose import Choice
from .console import Result, command_line, say

_CANARY_LASTS = 24 * 3600


def record(
    args: argparse.Namespace,
    spec: Spec,
    folder: Path,
    choice: Choice,
    skill: Skill | None = None,
    hidden: tuple[Path, ...] = (),
) -> Result:
    """Run on the chosen backends, and tell the user how to go on if the run is not over."""
    backends = {seat: seat.open(folder) for seat in {choice.target, choice.judge}}
    backend = SplitBackend(backends[choice.target], backends[choice.judge])
    relay = next((b for b in backends.values() if isinstance(b, host.HostBackend)), None)
    limits = scheduler.Limits(args.workers, args.timeout, args.pause_after)
    say(f"Run folder: {shown(folder)}")
    report = run_to_report(spec, folder, backend, limits, skill, hidden, relay)
    again = f"Continue with: {command_line(*_same_run(args, folder, choice))}"
    if report.waiting:
        return Result(report, [*_relay_steps(report, folder), again])
    return Result(
        report, [f"Report: {shown(folder / 'report.md')}", *[again] * bool(report.errors)]
    )


def run_to_report(
    spec: Spec,
    folder: Path,
    backend: Backend,
    limits: scheduler.Limits,
    skill: Skill | None = None,
    hidden: tuple[Path, ...] = (),
    relay: host.HostBackend | None = None,
) -> Report:
    with locked(folder):
        if is_run(folder):
            load_spec(folder)  # refuses another program's folder, or a newer aissert's
        recording = Recording(spec, Ledger(folder))
        remove_reports(folder)
        save_spec(spec, folder)
        _reopen(recording, continuing=relay is not None and host.is_waiting(folder))
        suite = FactSuite(recording, skill, hidden)
        ending = scheduler.run(suite, backend, recording.ledger, limits)
        pending = (relay or host.HostBackend(folder)).publish(ending.deferred)
        scored = score(recording)
        report = replace(scored.report, errors=(*ending.stopped, *scored.report.errors))
        if pending and not ending.stopped:
            report = replace(report, waiting=True, errors=())
            report = replace(report, details={**report.details, "pending": pending})
        write_outputs(scored.files, folder)
        write_reports(report, folder)
    return report


def _reopen(recording: Recording, continuing: bool) -> None:
    """Running again re-asks what went wrong. A host's next round is still the same running."""
    ledger = recording.ledger
    if not ledger.calls:
        return
    scored = score(recording)
    repeat = frozenset() if continuing else scored.to_repeat
    ledger.reopen(repeat)
    if scored.canary and scored.canary.passed and (scored.unanswered or repeat):
        checked = max(question.call.at for question in scored.canary.questions if question.call)
        if time.time() - checked > _CANARY_LASTS:
            say("The judges were last checked over a day ago, so the canary runs again.")
            ledger.reopen(question.key for question in scored.canary.questions)


def _same_run(args: argparse.Namespace, folder: Path, choice: Choice) -> list[str]:
    words = [*args.name.split(), *args.words]
    if args.backend == "auto":
        words += ["--backend", choice.target.who.backend]
    return words if args.run_dir else [*words, "--run-dir", shown(folder)]


def _relay_steps(report: Report, folder: Path) -> Sequence[str]:
    jobs = report.details["pending"]
    return [
        f"{counted(len(jobs), 'job')} to answer, each by a new subagent (id, agent, message):",
        *(f"  {job['id']}  {job['agent']}  {shown(folder / job['message'])}" for job in jobs),
        f"With the plugin's hooks, the whole prompt is: JOB in {folder.resolve()}",
        f"Without, hand each reply in with: {command_line('reply', shown(folder), 'JOB', 'FILE')}",
    ]
