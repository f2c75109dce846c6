"""results.json, which `--json` prints too."""

from __future__ import annotations

from typing import Any

from ..core.files import to_json
from ..core.outcome import Outcome
from ..core.report import Report
from .gates import verdict

FORMAT = 1
_LEVELS = 6  # so that a ruling on a fact takes one line


def of_outcome(outcome: Outcome) -> str:
    """What `--json` prints."""
    return render(outcome.report) if outcome.data is None else to_json(outcome.data)


def metrics_json(report: Report) -> dict[str, Any]:
    return {
        name: {"value": m.value, "low": m.low, "high": m.high, **m.details}
        for name, m in report.metrics.items()
    }


def render(report: Report) -> str:
    return to_json(
        {
            "schema_version": FORMAT,
            "kind": report.kind,
            "verdict": verdict(report),
            "model_id": report.model_id,
            "metrics": metrics_json(report),
            "gates": [
                {"name": g.name, "threshold": g.threshold, "value": g.value, "passed": g.passed}
                for g in report.gates
            ],
            "errors": report.errors,
            "warnings": [warning.text for warning in report.warnings],
            "warning_codes": [warning.code for warning in report.warnings],
            "hashes": report.hashes,
            "usage": report.usage,
            **report.details,
            "cases": [
                {
                    "id": c.id,
                    "status": c.status,
                    **({"message": c.message} if c.message else {}),
                    **c.details,
                }
                for c in report.cases
            ],
        },
        _LEVELS,
    )
