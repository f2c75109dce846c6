"""What makes a run's figures untrustworthy, and which requests to ask again to mend that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..checks.statements import statements
from ..core.report import Gate
from ..core.request import EXTRACTOR
from ..report.gates import undecided
from ..report.numbers import counted
from ..runs.exchange import Exchange, models_of
from .denials import denied_calls, what_was_denied
from .extraction import unexamined, was_looked_at_twice
from .readability import what_is_unreadable
from .replies import brief
from .scores import ScoredTrial
from .trial import ORACLES, Trial
from .verdicts import verdicts_in

_SHORT_OUTPUT = 1000  # characters


@dataclass(frozen=True)
class Fault:
    message: str
    exchanges: Sequence[Exchange] = ()


def to_repeat(faults: Iterable[Fault]) -> list[Exchange]:
    return [exchange for fault in faults for exchange in fault.exchanges]


def failed_jobs(exchanges: Iterable[Exchange]) -> list[Fault]:
    by_cause: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        if exchange.call and exchange.failed:
            lead = "" if exchange.call.text is None else "the reply was refused each time: "
            by_cause[f"{lead}{exchange.call.problem}"].append(exchange)
    return [
        Fault(f"{brief(list(dict.fromkeys(str(e.slot) for e in failed)))}: {cause}", failed)
        for cause, failed in by_cause.items()
    ]


def lost_workspaces(trials: Iterable[Trial]) -> list[Exchange]:
    """The targets to run again, since a later turn or an oracle needs what is gone."""
    return [
        trial.target
        for trial in trials
        if any(turn.was_lost for turn in trial.turns) or _lacks_its_files(trial)
    ]


def _lacks_its_files(trial: Trial) -> bool:
    is_waiting = not all(exchange.answered for exchange in trial.graded.get(ORACLES, ()))
    return is_waiting and any(t.evidence and not t.evidence.restorable for t in trial.turns)


def missed_extractions(scored: Iterable[ScoredTrial]) -> list[Fault]:
    return [
        Fault(
            f"{asked[0].slot}: found no fact, yet the recall judge found a covered one. "
            "Run again, or try another --judge-model.",
            asked,
        )
        for output in scored
        if output.extractor_missed and (asked := output.trial.asked(EXTRACTOR))
    ]


def unexamined_outputs(trials: Iterable[Trial]) -> list[Fault]:
    """Long outputs of which the extractor, though asked twice, passed over half or more."""
    found = []
    for trial in (trial for trial in trials if len(trial.output) > _SHORT_OUTPUT):
        if was_looked_at_twice(asked := trial.asked(EXTRACTOR)):
            left, total = len(unexamined(trial.output, asked)), len(statements(trial.output))
            if left and 2 * left >= total:
                message = (
                    f"{asked[0].slot}: left {left} of {counted(total, 'statement')} unexamined, so "
                    "its claims do not speak for the output. Try a stronger --judge-model."
                )
                found.append(Fault(message, asked))
    return found


def changed_judge(exchanges: Iterable[Exchange]) -> list[Fault]:
    judging = [exchange for exchange in exchanges if exchange.is_judging]
    models = models_of(judging)
    if len(models) < 2:
        return []
    message = (
        f"The judges changed model half-way: {', '.join(models)}. Pin one with --judge-model, "
        f"or run again to repeat what {models[-1]} did not answer."
    )
    return [Fault(message, [e for e in judging if e.call and e.call.model in models[:-1]])]


def unreadable_files(trials: Iterable[Trial]) -> list[Fault]:
    return [
        Fault(f"{t.name}: {problem}", [t.target])
        for t in trials
        for problem in what_is_unreadable(t)
    ]


def doubtful_verdict(
    gates: Sequence[Gate], exchanges: Iterable[Exchange], scored: Iterable[ScoredTrial] = ()
) -> list[Fault]:
    if not undecided(gates):
        return []
    lead = f"The verdict on {' and '.join(g.name for g in gates if not g.passed)} depends on"
    found, unverified = deciding_denials(lead, scored), doubted(exchanges)
    if unverified or not found:
        mend = "Run again, or try another --judge-model."
        message = f"{lead} unverified facts, whose quotes are not in the text. {mend}"
        found.append(Fault(message, unverified))
    return found


def deciding_denials(lead: str, scored: Iterable[ScoredTrial]) -> list[Fault]:
    """For a verdict that is undecided. `lead` ends in "depends on"."""
    trials = [
        output.trial for output in scored if output.is_doubtful and denied_calls(output.trial)
    ]
    message = f"{lead} what a denied tool would have changed. {what_was_denied(trials)}"
    return [Fault(message, [trial.target for trial in trials])] if trials else []


def doubted(exchanges: Iterable[Exchange]) -> list[Exchange]:
    """Those whose replies left a fact unverified."""
    return [e for e in exchanges if any(verdict.flaw for verdict in verdicts_in([e]))]


def unfinished(jobs: int) -> list[Fault]:
    return [Fault(f"The run is unfinished: at least {counted(jobs, 'job')} to go.")] if jobs else []


def faults_of(exchanges: Sequence[Exchange]) -> list[Fault]:
    """Those of a run that has no canary."""
    left = sum(exchange.call is None for exchange in exchanges)
    return failed_jobs(exchanges) + changed_judge(exchanges) + unfinished(left)
