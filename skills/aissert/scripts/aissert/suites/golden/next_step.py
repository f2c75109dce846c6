"""What the author should run after an `eval` that failed."""

from __future__ import annotations

import shlex
from pathlib import Path

from ...core.files import shown
from ...grading.metrics import RATES
from ...runs.recording import Recording
from .score import ScoredRun
from .spec import EVAL


def portable(path: Path | None, otherwise: str) -> str:
    """A report may be posted anywhere, so it names no place outside the project."""
    place = shown(path) if path else ""
    return shlex.quote(place) if place and not Path(place).is_absolute() else otherwise


def next_step(scored: ScoredRun, recording: Recording) -> str:
    failed = [case for case in scored.report.cases if case.status == "fail"]
    missed = [gate.name for gate in scored.report.gates if not gate.passed and gate.name in RATES]
    if scored.spec.kind != EVAL or not (failed and missed):
        return ""
    golden = portable(recording.paths.get("golden"), "GOLDEN")
    rate = RATES[missed[0]]
    having = [case for case in failed if case.details.get(rate.name) is not None] or failed
    worst = (max if rate.is_ceiling else min)(having, key=lambda c: c.details.get(rate.name) or 0)
    return (
        "Mend the skill where the findings point, or the item if it asks for the wrong thing. "
        "Then try the worst item alone, adding the options that you used: "
        f"`aissert eval {golden} --item {shlex.quote(worst.id)}`"
    )
