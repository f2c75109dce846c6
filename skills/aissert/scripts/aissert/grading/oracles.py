"""Whether the task got done, by what the agent did and left, and never by what it said.

An oracle's commands are a request of their own, made once the trial's evidence is stored. So a
command that hangs or is missing loses no paid call.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from ..core.request import LOCAL, ORACLE, Request, TrialRef
from ..report.gates import Range
from ..runs.exchange import Exchange
from .checks import decide
from .grader import Grade, Listing
from .items import Item
from .metrics import SUCCESS
from .prompts import Judges
from .trial import ORACLES, Trial

NAME = ORACLES
LISTINGS = {SUCCESS: Listing("oracles", ("pass", "fail"), "Failed oracles", 20, "Oracle: ")}


def rates(item: Item) -> list[str]:
    return [SUCCESS] if item.oracles else []


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> Iterator[Request]:
    workspace = trial.target.request.workspace
    if done or not workspace:
        return
    for turn in dict.fromkeys(turn for turn, _ in workspace.capture.by_turn):
        commands = [command for at, command in workspace.capture.by_turn if at == turn]
        answer = view.answer if (view := trial.at(turn)) else None
        if not (answer and answer.call and answer.evidence):
            continue
        # Version 1 ran them within the target's call.
        if not {result.command for result in answer.evidence.commands}.issuperset(commands):
            yield Request(
                replace(trial.slot(ORACLE, NAME), repeat=turn),
                LOCAL,
                {"commands": [list(command) for command in commands]},
                context={"trial": answer.call.identity, "files": workspace.oracle_files},
                workspace=workspace,
                trial=TrialRef(answer.key, answer.evidence),
            )


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    verdicts = decide(trial.item.oracles, trial)
    succeeded = Fraction(all(verdict.yes for verdict in verdicts))
    return {SUCCESS: Grade(Range(succeeded, succeeded), 1, verdicts)}
