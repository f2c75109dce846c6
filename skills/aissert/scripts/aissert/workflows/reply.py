"""Takes a subagent's reply to a job of the host backend."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..core.caller import Caller
from ..core.outcome import Outcome
from ..core.report import Notice, Report
from ..hosts.mailbox import hand_in


@dataclass(frozen=True)
class ReplyOptions:
    folder: Path
    job: str
    text: str


def reply(options: ReplyOptions, caller: Caller) -> Outcome:
    job = options.job
    if hand_in(options.folder, job, options.text):
        return Outcome(Report("reply", job), text=f"Stored the reply to {job}.\n")
    warning = Notice("answered", f"{job} has a reply already; that one stands.")
    return Outcome(Report("reply", job, warnings=(warning,)), text=f"{warning.text}\n")
