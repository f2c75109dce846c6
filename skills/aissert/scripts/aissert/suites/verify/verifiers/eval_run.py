"""`eval` reads a recorded aissert run of the skill."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ....core.errors import AissertError
from ....core.report import CaseResult, Report
from ....core.request import PRECISION, RECALL
from ....report.numbers import figure
from ..probes import CLAIM_RATE, Observation, ProbeLabel, ProbeResult
from .interface import Verification, VerifyRequest, rates_of, share


def recorded_eval(check_run: Callable[[Path], Report], request: VerifyRequest) -> Verification:
    """Verify from a recorded run. `check_run` scores it, and refuses if the skill has changed."""
    package = request.only_package("--verifier eval")
    report = check_run(package.folder)
    if report.errors or report.kind != "eval":
        raise AissertError(*report.errors, "--eval-run: has no result. Give a finished `eval`.")
    cases = tuple(_checked(case, package.name) for case in report.cases)
    precisions = [case.details.get(PRECISION) for case in report.cases]
    claims = share([precision < 1 for precision in precisions if precision is not None])
    notes = (f"Read from a recorded run of {report.subject}. No model was called.",)
    rates = {**rates_of(cases), CLAIM_RATE: claims}
    return Verification((), cases, rates, report.gates, notes, report.warnings)


def _checked(case: CaseResult, skill: str) -> ProbeResult:
    figures = ", ".join(f"{name} {figure(case.details.get(name))}" for name in (PRECISION, RECALL))
    label = ProbeLabel(case.id, skill, "cases", "the item meets the set's gates")
    return ProbeResult(label, Observation(case.status, case.message or figures))
