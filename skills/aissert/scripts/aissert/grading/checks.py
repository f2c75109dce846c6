"""Checks on the output, which Python decides alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..checks.oracles import subject_of
from ..checks.subject import CheckResult
from ..checks.vocabulary import Check, run_check
from ..core.request import Request
from ..runs.exchange import Exchange
from .grader import Grade, Listing, share
from .items import Item
from .metrics import CHECKS
from .prompts import Judges
from .replies import Verdict
from .trial import Trial

LISTINGS = {CHECKS: Listing("checks", ("pass", "fail"), "Failed checks", 70, "Check: ")}


def rates(item: Item) -> list[str]:
    return [CHECKS] if item.checks else []


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    return []


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    subject, checks = subject_of(trial.output, trial.evidence), trial.item.checks
    return {CHECKS: share(as_verdicts(checks, (run_check(check, subject) for check in checks)))}


def as_verdicts(checks: Sequence[Check], results: Iterable[CheckResult]) -> tuple[Verdict, ...]:
    return tuple(
        Verdict(check.id, check.description, result.passed, result.detail, (), None)
        for check, result in zip(checks, results)
    )
