"""`pack check --json`. Scripts written for jevassert read these keys, so none may change."""

from __future__ import annotations

from typing import Any

from ...report.gates import verdict
from ...stats.calibration import Share
from .check import PackCheck
from .figures import USUAL_THRESHOLDS, PackFigures
from .pack import LATEST_MODEL
from .warnings import models_of


def results(checked: PackCheck, with_failures: bool) -> dict[str, Any]:
    pack, figures, settings = checked.pack, checked.figures, checked.settings
    overall, spent, floors = figures.overall, figures.spending, figures.floors
    lines = [checked.recording.get(case.id) for case in pack.cases]
    target = settings.target_precision
    best = None if target is None else figures.suggestion(target)
    return {
        "pack": pack.id,
        "version": pack.version,
        "record_model": pack.tested or LATEST_MODEL,
        "tested": pack.tested,
        "n_cases": len(pack.cases),
        "n_items": overall.count,
        "case_errors": sum(line is None or bool(line.error) for line in lines),
        "missing_items": overall.missing,
        "accuracy": overall.accuracy,
        "accuracy_ci": overall.accuracy_interval,
        "ece": overall.ece,
        "ece_ci": figures.ece_interval,
        "suggestion": None
        if best is None
        else {**_at(best, figures), "n_accepted": figures.thresholds.at(best).accepted},
        "mean_decision_prob": overall.mean_probability,
        "cost_per_case_usd": spent.per_case(len(pack.cases)),
        "cost_per_priced_case_usd": spent.per_case(),
        "total_cost_usd": spent.total,
        "p50_latency_ms": spent.p50_ms,
        "p95_latency_ms": spent.p95_ms,
        "per_question": {
            name: {
                "type": pack.questions[name].type,
                "n": tally.count,
                "missing": tally.missing,
                "accuracy": tally.accuracy,
                "accuracy_ci": tally.accuracy_interval,
                "mean_decision_prob": tally.mean_probability,
                "ece": tally.ece,
                "brier": tally.brier,
            }
            for name, tally in figures.questions.items()
        },
        "coverage": [_at(threshold, figures) for threshold in USUAL_THRESHOLDS],
        "threshold_coverage": floors
        and {"n_total": floors.total, "n_auto": floors.accepted, **_rates(floors)},
        "gates": [
            {"gate": o.gate.name, "ok": o.gate.passed, "detail": o.detail}
            | {"value": o.gate.value, "threshold": o.gate.threshold}
            for o in checked.outcomes
        ],
        "gates_skipped": settings.limits is None,
        "recorded_models": models_of(pack, checked.recording),
        "pricing": {
            "input_usd_per_mtok": settings.rates.input,
            "output_usd_per_mtok": settings.rates.output,
        },
        "verdict": verdict(checked.report),
        "errors": checked.report.errors,
        "warnings": [warning.text for warning in checked.report.warnings],
        "warning_codes": [warning.code for warning in checked.report.warnings],
        **({"failures": _failures(figures)} if with_failures else {}),
    }


def _rates(share: Share) -> dict[str, Any]:
    return {"coverage": share.coverage, "precision": share.precision}


def _at(threshold: float, figures: PackFigures) -> dict[str, Any]:
    return {"threshold": threshold, **_rates(figures.thresholds.at(threshold))}


def _failures(figures: PackFigures) -> list[dict[str, Any]]:
    return [
        {
            "case_id": row.case.id,
            "question": row.question.id,
            "expected": row.case.expect[row.question.id],
            "got": row.label,
            "probability": row.probability,
        }
        for row in figures.rows
        if not row.right
    ]
