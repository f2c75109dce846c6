"""Turns any verifier's result into a report, through the same gates."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from fractions import Fraction

from ...core.report import CaseResult, Finding, Findings, Metric, Report, Table, about_input
from ...grading.metrics import VERIFY
from ...report.gates import Range, apply, exactly
from .probes import MUTATION_SCORE, MUTATIONS, PASS_RATE, STATUSES, ProbeResult
from .scripts.auto_mutate import MutationTally
from .verifiers.interface import Verification, share

_LISTS = {"fail": "Failures", "gap": "Gaps: corruptions that the checks miss"}


def score(
    result: Verification, subject: str, thresholds: Mapping[str, Fraction], is_partial: bool
) -> Report:
    """The report on a result. If it `is_partial`, a gate with nothing to measure is left out."""
    checks, rates = result.checks, dict(result.rates)
    metrics = {name: Metric(rate) for name, rate in rates.items()}
    if result.tallies is not None:
        tried, caught = (
            sum(getattr(t, key) for t in result.tallies) for key in ("tried", "caught")
        )
        rates[MUTATION_SCORE] = Fraction(caught, tried) if tried else None
        unit = f"{caught} of {tried} derived mutations caught"
        details = {"unit": unit, "tried": tried, "caught": caught}
        metrics[MUTATION_SCORE] = Metric(rates[MUTATION_SCORE], details=details)
    gated, notes = {}, list(result.notes)
    for name in dict.fromkeys((PASS_RATE, *thresholds)):
        if name not in rates or (is_partial and rates[name] is None and name != PASS_RATE):
            notes.append(f"The gate on {name} was left out: this run did not measure it.")
        else:
            gated[name] = exactly(rates[name])
    missed = [tally for tally in result.tallies or () if tally.caught < tally.tried]
    return Report(
        kind="verify",
        subject=subject,
        notes=tuple(notes),
        metrics=metrics,
        gates=(*apply(VERIFY, thresholds, gated | dict(_always_gated(result))), *result.gates),
        cases=tuple(map(_case, checks)),
        findings=(
            *(_findings(checks, status) for status in _LISTS),
            _unprotected(missed),
            _waived(checks),
        ),
        tables=(_skill_table(checks),),
        errors=tuple(f"{c.label.id}: {c.seen.detail}" for c in checks if c.seen.status == "error"),
        warnings=(*result.warnings, *about_input(w for c in checks for w in c.seen.warnings)),
        details={
            "notes": notes,
            **({} if result.tallies is None else {"unprotected": list(map(asdict, missed))}),
        },
    )


def _always_gated(result: Verification) -> Iterator[tuple[str, Range | None]]:
    if result.static:
        passed = share([check.seen.status == "pass" for check in result.static])
        yield "static_pass_rate", exactly(passed)
    mutations = [c for c in result.cases if c.label.group == MUTATIONS or c.seen.status == "gap"]
    if mutations:
        gaps = share([check.seen.status == "gap" for check in mutations])
        yield "gap_rate", exactly(gaps)


def _case(check: ProbeResult) -> CaseResult:
    label, seen = check.label, check.seen
    details: dict[str, object] = {
        "skill": label.skill,
        "group": label.group,
        "expected": label.expected,
    }
    details |= {"waived": list(map(asdict, seen.waived))} if seen.waived else {}
    message = "" if seen.status == "pass" else seen.detail
    return CaseResult(label.id, seen.status, {**details, "seen": seen.detail}, message)


def _findings(checks: Sequence[ProbeResult], status: str) -> Findings:
    rows = (
        Finding(check.label.id, check.seen.detail, f"Expected: {check.label.expected}")
        for check in checks
        if check.seen.status == status
    )
    return Findings(_LISTS[status], tuple(rows))


def _waived(checks: Sequence[ProbeResult]) -> Findings:
    rows = (Finding(c.label.id, w.finding, w.reason) for c in checks for w in c.seen.waived)
    return Findings("Waived", tuple(rows))


def _unprotected(missed: Sequence[MutationTally]) -> Findings:
    notes = defaultdict(list)
    for tally in missed:
        note = f"{tally.kind}: {tally.tried - tally.caught} of {tally.tried} unnoticed"
        notes[tally.case, tally.field].append(note)
    rows = tuple(Finding(case, field, "; ".join(said)) for (case, field), said in notes.items())
    return Findings("Fields that no invariant fully protects", rows)


def _skill_table(checks: Sequence[ProbeResult]) -> Table:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for check in checks:
        counts[check.label.skill].update(("checks", check.seen.status))
    columns = ("checks", *STATUSES)
    rows = tuple((skill, *(str(count[key]) for key in columns)) for skill, count in counts.items())
    return Table("Skills", ("skill", *columns), rows)
