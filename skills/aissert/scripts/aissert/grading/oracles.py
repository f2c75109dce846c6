"""Whether the task got done, by what the agent did and left, and never by what it said.

An oracle's commands are a request of their own, made once the trial's evidence is stored. So a
command that hangs or is missing loses no paid call.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from ..core.request import LOCAL, ORACLE, Request, TrialRef
from ..report.gates import Range
from ..runs.exchange import Exchange
from .checks import decide
from .grader import Grade, Listing
from .items import Item
from .metrics import SUCCESS
from .prompts import Judges
from .trial import Trial

NAME = "oracles"
LISTINGS = {SUCCESS: Listing("oracles", ("pass", "fail"), "Failed oracles", 20, "Oracle: ")}


def rates(item: Item) -> list[str]:
    return [SUCCESS] if item.oracles else []


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    target, evidence = trial.target, trial.target.evidence
    workspace = target.request.workspace
    if done or not (workspace and evidence and target.call):
        return []
    commands = workspace.capture.commands
    # Version 1 ran them within the target's call.
    if {result.command for result in evidence.commands}.issuperset(commands):
        return []
    return [
        Request(
            trial.slot(ORACLE, NAME),
            LOCAL,
            {"commands": [list(command) for command in commands]},
            context={"trial": target.call.identity, "files": workspace.oracle_files},
            workspace=workspace,
            trial=TrialRef(target.key, evidence),
        )
    ]


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    verdicts = decide(trial.item.oracles, trial)
    succeeded = Fraction(all(verdict.yes for verdict in verdicts))
    return {SUCCESS: Grade(Range(succeeded, succeeded), 1, verdicts)}
