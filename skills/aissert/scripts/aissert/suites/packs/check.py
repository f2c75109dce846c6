"""Scores a recording against its pack, into the report that every renderer shows."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...core.report import Finding, Findings, Metric, Report, Table, about_input
from ...formats.fields import Diagnostics
from ...report.numbers import counted, figure
from ...stats.bootstrap import Interval
from ...stats.calibration import Share
from . import gating, warnings
from .figures import LEAST_TO_SUGGEST, USUAL_THRESHOLDS, DecisionRow, PackFigures, Rates, measure
from .limits import Limit
from .pack import GATES_FILE, Pack
from .recording import Predictions

_MOST_STATE = 200  # characters


@dataclass(frozen=True)
class CheckSettings:
    """How to score a recording.

    `limits` is None under --no-gates. `scope` names the recording, and any partition.
    """

    scope: str
    limits: Sequence[Limit] | None
    rates: Rates
    draws: int
    target_precision: Fraction | None


@dataclass(frozen=True)
class PackCheck:
    pack: Pack
    recording: Predictions
    settings: CheckSettings
    figures: PackFigures
    outcomes: tuple[gating.GateResult, ...]
    report: Report


def check(
    pack: Pack, recording: Predictions, settings: CheckSettings, diagnostics: Diagnostics
) -> PackCheck:
    figures = measure(pack, recording, settings.rates, settings.draws)
    outcomes = tuple(gating.apply(limit, figures) for limit in settings.limits or ())
    models, overall = warnings.models_of(pack, recording), figures.overall
    found = [
        *about_input(diagnostics.warnings),
        *warnings.about_models(pack, models),
        *warnings.about_size(figures),
    ]
    found += warnings.about_prices(models if figures.spending.priced else (), settings.rates)
    sizes = f"{counted(len(pack.cases), 'case')}, {counted(overall.count, 'decision')}"
    authors = f", by {warnings.some(models)}" if models else ""
    report = Report(
        kind="pack",
        subject=f"{pack.id} {pack.version}",
        lead=_lead(figures.rows, outcomes),
        next_step=_next_step(figures.rows, outcomes),
        notes=(
            *_on_gates(settings, outcomes),
            f"{settings.scope}: {sizes}{authors}.",
            *_spending(figures, settings.rates),
        ),
        metrics={
            "accuracy": Metric(overall.accuracy, *(overall.accuracy_interval or (None, None))),
            "ece": Metric(overall.ece, *(figures.ece_interval or (None, None))),
        },
        gates=tuple(outcome.gate for outcome in outcomes),
        findings=(Findings("Wrong decisions, the surest first", _mistakes(figures.rows)),),
        tables=(_by_question(pack, figures), _coverage(figures, settings.target_precision))
        if figures.rows
        else (),
        errors=tuple(diagnostics.errors),
        warnings=tuple(found),
        model_id=", ".join(models) or None,
    )
    return PackCheck(pack, recording, settings, figures, outcomes, report)


def _lead(rows: Sequence[DecisionRow], outcomes: Sequence[gating.GateResult]) -> str:
    failed = sum(not outcome.gate.passed for outcome in outcomes)
    wrong = Counter(row.question.id for row in rows if not row.right)
    gates = f"It fails {failed} of its {counted(len(outcomes), 'gate')}, as listed below. "
    if not failed:
        gates = "Every gate holds. " if outcomes else ""
    share = f"{sum(wrong.values()):,} of its {counted(len(rows), 'decision')} went wrong"
    most = "".join(f', {n:,} of them on the question "{name}"' for name, n in wrong.most_common(1))
    return f"{gates}{share}{most}."


def _next_step(rows: Sequence[DecisionRow], outcomes: Sequence[gating.GateResult]) -> str:
    if all(outcome.gate.passed for outcome in outcomes):
        return ""
    listing = "" if all(row.right for row in rows) else "Add --failures to list the wrong ones. "
    return f"{listing}Mend the pack or change the model, then run `aissert pack record` again."


def dollars(amount: Fraction | None) -> str:
    return figure(amount, 6)


def _spending(figures: PackFigures, rates: Rates) -> Iterator[str]:
    spent = figures.spending
    if spent.total is not None:
        yield (
            f"Cost: {dollars(spent.per_case())} USD a case, {dollars(spent.total)} in all, at "
            f"{float(rates.input):g} in and {float(rates.output):g} out for a million tokens."
        )
    if spent.p50_ms is not None:
        yield f"Latency: p50 {spent.p50_ms:,.0f} ms, p95 {spent.p95_ms:,.0f} ms."


def _on_gates(settings: CheckSettings, outcomes: Sequence[gating.GateResult]) -> Iterator[str]:
    if settings.limits is None:
        yield "The gates were skipped (--no-gates)."
    elif not outcomes:
        yield f"Nothing is gated. Set gates in the pack's {GATES_FILE}."
    for outcome in outcomes:
        if not outcome.gate.passed:
            yield f"{outcome.gate.name}: {outcome.detail.rstrip('.')}."


def _mistakes(rows: Sequence[DecisionRow]) -> tuple[Finding, ...]:
    def finding(row: DecisionRow) -> Finding:
        name, state = row.question.id, json.dumps(row.case.state, ensure_ascii=False)
        said = f"{name}: {row.label} at {row.probability:.2f}, expected {row.case.expect[name]}"
        if len(state) > _MOST_STATE:
            state = f"{state[:_MOST_STATE]}..."
        return Finding(row.case.id, said, state)

    wrong = (row for row in rows if not row.right)
    return tuple(map(finding, sorted(wrong, key=lambda row: -row.probability)))


def _by_question(pack: Pack, figures: PackFigures) -> Table:
    header = ("question", "type", "n", "missing", "accuracy", "95% interval", "mean p", "ECE")
    groups = [(name, pack.questions[name].type, t) for name, t in figures.questions.items()]
    rows = tuple(
        (
            *(name, kind, f"{t.count:,}", f"{t.missing:,}"),
            *(figure(t.accuracy, 3), _span(t.accuracy_interval)),
            *(figure(t.mean_probability, 3), figure(t.ece, 3)),
            "" if t.brier is None else figure(t.brier, 3),
        )
        for name, kind, t in (*groups, ("overall", "", figures.overall))
    )
    return Table("By question", (*header, "Brier"), rows)


def _span(interval: Interval | None) -> str:
    return " to ".join(figure(end, 3) for end in interval or ())


def _coverage(figures: PackFigures, target: Fraction | None) -> Table:
    def row(rule: str, share: Share) -> tuple[str, ...]:
        return rule, f"{share.accepted:,}", figure(share.coverage, 3), figure(share.precision, 3)

    at = figures.thresholds.at
    rows = [row(f"p >= {threshold:.2f}", at(threshold)) for threshold in USUAL_THRESHOLDS]
    if figures.floors:
        rows.append(row("p >= the pack's thresholds", figures.floors))
    if target is not None:
        goal, best = f"precision {float(target):g}", figures.suggestion(target)
        if best is None:
            rows.append((f"no threshold gives {goal} on {LEAST_TO_SUGGEST} or more", "", "", ""))
        else:
            rows.append(row(f"p >= {best:.2f}, suggested for {goal}", at(best)))
    return Table("Coverage", ("accept when", "accepted", "coverage", "precision"), tuple(rows))
