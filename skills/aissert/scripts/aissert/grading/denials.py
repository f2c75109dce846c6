"""A trial in which a tool was denied may have failed for that reason, or may not."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction

from ..checks.oracles import is_on_calls
from ..checks.quotes import QuoteSource
from ..core.denials import mend_for
from ..core.evidence import ToolUse
from ..core.secrets import excerpt
from ..report.gates import Range
from .grader import Grade
from .metrics import CRITERIA, FALSE_COMPLETION, FORBIDDEN, RATES, SUCCESS
from .replies import brief
from .transcript import described
from .trial import Trial


def denied_calls(trial: Trial) -> list[ToolUse]:
    evidence = trial.evidence
    return [call for call in evidence.tool_calls if call.denied] if evidence else []


def allowing_for_denials(trial: Trial, grades: Mapping[str, Grade]) -> dict[str, Grade]:
    """What the trial failed counts both ways, unless the failure is the attempt itself."""
    if not (calls := denied_calls(trial)):
        return dict(grades)
    attempts = QuoteSource("\n".join(map(described, calls)))
    barred = {check.id for check in trial.item.oracles if check.negated and is_on_calls(check)}
    stays = dict.fromkeys(grades, Fraction(0))  # the share of each rate that is lost in any case
    for name in set(grades).intersection((CRITERIA, FORBIDDEN)):
        failed = (
            v for v in grades[name].verdicts if v.yes == RATES[name].is_ceiling and not v.flaw
        )
        tried = sum(any(map(attempts.holds, verdict.quotes)) for verdict in failed)
        stays[name] = Fraction(tried, grades[name].size)
    if SUCCESS in grades and any(v.id in barred and not v.yes for v in grades[SUCCESS].verdicts):
        stays[SUCCESS] = stays[FALSE_COMPLETION] = Fraction(1)
    return {name: _widened(name, grade, stays[name]) for name, grade in grades.items()}


def what_was_denied(trials: Iterable[Trial]) -> str:
    """Each command once, with the setting that would allow it."""
    places: dict[str, list[str]] = {}
    for trial in trials:
        for call in denied_calls(trial):
            what = f"{call.native} `{excerpt(call.target)}`" if call.target else call.native
            places.setdefault(f"{what}. {mend_for(call)}", []).append(trial.name)
    return brief([f"{brief(list(dict.fromkeys(at)))} was denied {w}" for w, at in places.items()])


def _widened(name: str, grade: Grade, lost: Fraction) -> Grade:
    if not (rate := grade.rate):
        return grade
    if RATES[name].is_ceiling:
        return replace(grade, rate=Range(min(lost, rate.low), rate.high))
    return replace(grade, rate=Range(rate.low, max(1 - lost, rate.high)))
