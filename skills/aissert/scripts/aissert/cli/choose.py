"""Picks the backends that will answer a run's jobs."""

from __future__ import annotations

import argparse
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..backends.claude.install import find_install, find_program
from ..backends.claude.workers import ClaudeBackend
from ..backends.command import CommandBackend
from ..backends.host import HostBackend
from ..core.backend import AttemptFailed, Backend, Busy
from ..core.digest import digest
from ..core.errors import AissertError
from ..core.job import RECALL, Job, Slot
from ..report.summary import one_line
from ..suites.facts.spec import Answerer, load_spec
from .console import say

_PROBE = Job(Slot("probe", 0, RECALL), "", "Reply with the word: ok", "Are you there?", None, {})
_PROBE_SECONDS = 60.0
_NO_MODEL = (
    "No model is available. Install Claude Code and log in; or run /aissert:eval inside it; "
    "or give --backend command --command CMD. `aissert demo` needs none."
)


@dataclass(frozen=True)
class Choice:
    """Who answers the target's jobs and who the judges'."""

    target: Answerer
    judge: Answerer
    command: str

    def open(self, who: Answerer, folder: Path) -> Backend:
        if who.backend == "host":
            return HostBackend(folder)
        if who.backend == "command":
            return CommandBackend(self.command)
        return ClaudeBackend(find_install(), who.model or None)


def choose(args: argparse.Namespace, model: str = "", judge_model: str = "") -> Choice:
    """`model` and `judge_model` are the ones that the suite pins; flags outrank them."""
    target_model = args.model or model
    judge_model = args.judge_model or judge_model or target_model
    name = args.backend if args.backend != "auto" else _auto(args, judge_model)
    if (name == "command") != bool(args.command):
        raise AissertError("--backend command and --command CMD go together. Give both or neither.")
    if name == "claude":
        find_install()
    if name == "host" and judge_model:
        say("The host backend uses the conversation's own model, not the one that was named.")
        target_model = judge_model = ""
    address = digest(args.command) if args.command else ""
    target, judge = Answerer(name, address, target_model), Answerer(name, address, judge_model)
    return Choice(target, judge, args.command or "")


def _auto(args: argparse.Namespace, model: str) -> str:
    if args.command:
        return "command"
    with suppress(AissertError):
        if args.run_dir and (earlier := load_spec(args.run_dir).judge.backend) != "command":
            say(f"Backend: {earlier}, as before in this run folder.")
            return earlier
    if args.fallback:
        if fault := _probe(model):
            say(f"Headless workers do not work here ({one_line(fault)})")
            say("Backend: host. This conversation's subagents will answer, which is slower.")
            return "host"
    elif find_program() is None:
        raise AissertError(_NO_MODEL)
    say(f"Backend: claude ({find_program()})")
    return "claude"


def _probe(model: str) -> str | None:
    """Why a worker cannot answer, if it cannot."""
    try:
        ClaudeBackend(find_install(), model or None).call(_PROBE, _PROBE_SECONDS)
    except Busy:
        return None
    except (AissertError, AttemptFailed, OSError) as fault:
        return str(fault)
    return None
