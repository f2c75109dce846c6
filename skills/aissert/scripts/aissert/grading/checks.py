"""Checks on the output, which Python decides alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..checks.oracles import run_oracles, subject_of
from ..checks.subject import CheckResult
from ..checks.trace_checks import CommandSucceeds
from ..checks.vocabulary import Check, run_check
from ..core.errors import AissertError
from ..core.request import Request
from ..runs.exchange import Exchange
from ..runs.hiding import Checked
from .grader import Grade, Listing, share
from .items import Item
from .metrics import CHECKS
from .prompts import Judges
from .readability import hash_of, outcome_before_hiding
from .trial import Trial
from .verdicts import Verdict

LISTINGS = {CHECKS: Listing("checks", ("pass", "fail"), "Failed checks", 70, "Check: ")}


def rates(item: Item) -> list[str]:
    return [CHECKS] if item.checks else []


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    return []


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    return {CHECKS: share(decide(trial.item.checks, trial))}


def decide(checks: Iterable[Check], trial: Trial) -> tuple[Verdict, ...]:
    """For oracles too. Where a secret was hidden, the outcome from before that stands."""
    results = ((check, _result(check, trial.at(check.turn))) for check in checks)
    return tuple(Verdict(c.id, c.description, r.passed, r.detail, (), None) for c, r in results)


def checked_on(item: Item, target: Exchange, *more: Check) -> Checked:
    """The outcomes to store with a trial that still holds a secret."""
    trial, checks, checked = Trial(item, target), (*item.checks, *item.oracles, *more), {}
    for check in (check for check in checks if not isinstance(check.rule, CommandSucceeds)):
        with suppress(AissertError):  # scoring reports it, once the reply is safe
            result = _run(check, trial)
            checked[hash_of(check, item)] = (result.passed, result.detail)
    return checked


def _result(check: Check, view: Trial | None) -> CheckResult:
    if view is None:
        return CheckResult(False, f"the conversation ended before turn {check.turn}")
    return outcome_before_hiding(check, view) or _run(check, view)


def _run(check: Check, trial: Trial) -> CheckResult:
    if check in trial.item.checks:
        return run_check(check, subject_of(trial.output, trial.evidence))
    return run_oracles([check], trial.evidence)[0]
