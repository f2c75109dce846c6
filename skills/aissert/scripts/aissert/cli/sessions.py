"""Takes a run of agent sessions, for `scenario` or `trigger`, from its plan to its reports."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..core.digest import digest
from ..core.errors import AissertError
from ..core.files import outermost, shown
from ..core.outcome import Outcome
from ..core.report import Report
from ..core.request import ModelRef
from ..hosts.claude import install as claude
from ..hosts.claude.session import ClaudeAgent
from ..hosts.codex import homes as codex
from ..hosts.codex.session import CodexAgent
from ..hosts.own_agent import OwnAgent
from ..hosts.sessions import Opener, SessionBackend
from ..report.files import remove_reports, write_outputs, write_reports
from ..report.numbers import counted
from ..runs.folder import RUNS, claim, locked, new_folder
from ..runs.ledger import Ledger
from ..suites.sessions import Plan, SessionSuite
from .choose import Choice, installed_host
from .console import say
from .driver import Driver
from .seats import BoundBackend

DRY_RUN = "check the files and count the sessions, and start none"


def default_host(args: argparse.Namespace) -> str:
    if args.backend != "auto" or args.command:
        return "command" if args.backend == "auto" else str(args.backend)
    if not (name := installed_host() or "claude" * args.dry_run):
        other = ", or give your own agent with --command CMD" * (args.name == "scenario")
        raise AissertError(
            f"No host was found. Install Claude Code or Codex{other}. If one is not on PATH, "
            "set AISSERT_CLAUDE or AISSERT_CODEX to its program."
        )
    say(f"Backend: {name}")
    return name


def agent_on(host: str, args: argparse.Namespace) -> ModelRef:
    return ModelRef(host, digest(args.command) if host == "command" else "", args.model or "")


def hidden_from_agents(args: argparse.Namespace, *answers: Path) -> tuple[Path, ...]:
    return outermost(Path(RUNS), *filter(None, (args.run_dir, *answers)))


def hold(
    args: argparse.Namespace, plan: Plan, hosts: Sequence[str], judge: BoundBackend | None = None
) -> Outcome:
    """`hosts` are those that the plan uses. The first stands for them in a command to go on."""
    if args.dry_run:
        return Outcome(_estimate(plan))
    backend = _backend(args, hosts)
    agents = BoundBackend(agent_on(hosts[0], args), lambda folder: backend)
    folder = args.run_dir or new_folder(args.name)
    driver = Driver(args, folder, Choice(agents, judge or agents))
    say(f"Run folder: {shown(folder)}")
    with locked(folder):
        claim(folder, args.name)
        ledger = Ledger(folder)
        remove_reports(folder)
        ledger.reopen(question.key for question in plan.score(ledger).to_repeat)
        driver.run(SessionSuite(plan, ledger), ledger)
        scored = plan.score(ledger)
        report = driver.settle(scored.report)
        report = replace(report, model_id=args.model_id or report.model_id)
        write_outputs(scored.files, folder)
        write_reports(report, folder)
    return driver.result(report)


def _backend(args: argparse.Namespace, hosts: Collection[str]) -> SessionBackend:
    """Raises here, before any folder is made, if a host is not installed."""
    model, openers = args.model or "", dict[str, Opener]()
    if "claude" in hosts:
        openers["claude"] = partial(ClaudeAgent, claude.require_program(), model)
    if "codex" in hosts:
        openers["codex"] = partial(CodexAgent, codex.require_program(), model)
    if "command" in hosts:
        openers["command"] = partial(OwnAgent, args.command, model)
    return SessionBackend(openers)


def _estimate(plan: Plan) -> Report:
    return Report(
        kind="dry-run",
        subject=f"the files are sound, and the run would hold {counted(plan.sessions, 'session')}",
        details={"sessions": plan.sessions},
    )
