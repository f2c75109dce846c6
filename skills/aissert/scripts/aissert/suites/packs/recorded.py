"""What `pack record` reports: before any call, an estimate; after, what the files hold."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from ...core.files import shown
from ...core.report import Finding, Findings, Report, notices
from ...core.request import Usage
from ...grading.metrics import PACK
from ...report.gates import apply, exactly
from ...report.numbers import counted
from ...runs.ledger import Call
from ...runs.usage import Prices, cost_of, usage_of
from ..golden.estimate import CHARACTERS_PER_TOKEN
from . import warnings
from .plan import PackPlan

KIND = "pack-record"
_TOKENS_PER_LABEL = 7


def estimate(plan: PackPlan, prices: Prices | None) -> Report:
    jobs = plan.jobs().values()
    sent = (json.dumps(j.payload) if plan.native else j.system + j.prompt for j in jobs)
    labels = sum(len(question.labels) for question in plan.asked.values())
    total = Usage(
        sum(map(len, sent)) // CHARACTERS_PER_TOKEN, len(jobs) * labels * _TOKENS_PER_LABEL
    )
    cost, cases = cost_of(total, prices), counted(len(plan.cases), "case")
    return Report(
        kind="dry-run",
        subject=f"an estimate of {counted(len(jobs), 'call')} for {cases}",
        notes=(
            "No model was called. Tokens are rough: four characters each, with no retries, no "
            "thinking, and nothing for what a host or an API adds to the prompt.",
        ),
        usage={"calls": len(jobs), **vars(total), "cost_usd": cost, "estimated": True},
    )


def summary(plan: PackPlan, calls: Sequence[Call], prices: Prices | None) -> Report:
    failed = [
        Finding(case.id, line.error, shown(output.path) * (len(plan.outputs) > 1))
        for output in plan.outputs
        for case in plan.cases
        if (line := output.lines.get(case.id)) and line.error
    ]
    files = {shown(o.path): sum(o.has(case.id) for case in plan.cases) for o in plan.outputs}
    notes = [
        f"{file}: {count:,} of {counted(len(plan.cases), 'case')} answered."
        for file, count in files.items()
    ]
    notes += [
        f"The earlier {o.path.name} is kept as {shown(o.copy)}" for o in plan.outputs if o.copy
    ]
    stability = _stability(plan) if len(plan.outputs) > 1 else None
    if stability and stability["compared"]:
        notes.append(
            f"Stability: {stability['flipped']:,} of {counted(stability['compared'], 'decision')} "
            f"flipped across {len(plan.outputs)} rounds."
        )
    flips = (Finding(f["case_id"], f["question"], ", ".join(f["labels"])) for f in _flips(plan))
    usage = usage_of(calls, prices)
    error_rate = Fraction(len(failed), len(plan.cases) * len(plan.outputs))
    return Report(
        kind=KIND,
        subject=f"recording {plan.pack.id} {plan.pack.version}",
        notes=tuple(notes),
        gates=tuple(apply(PACK, {}, {"case_error_rate": exactly(error_rate)})) if failed else (),
        findings=(
            Findings("Failed cases, which --resume asks again", tuple(failed)),
            Findings("Flipped decisions", tuple(flips)),
        ),
        warnings=(
            *notices("mixed_models", _mixed(plan)),
            *notices("host", dict.fromkeys(note for call in calls for note in call.notes)),
        ),
        usage={key: value for key, value in usage.items() if not isinstance(value, dict)},
        details={"answered": files, "case_errors": len(failed), "stability": stability},
    )


def _mixed(plan: PackPlan) -> Iterator[str]:
    for output in plan.outputs:
        if len(models := warnings.models_of(plan.pack, output.lines)) > 1:
            yield f"{shown(output.path)}: mixes models ({warnings.some(models)}). Record it afresh."


def _repeated(plan: PackPlan) -> Iterator[dict[str, Any]]:
    """Each decision that two rounds or more have made, with its label in each."""
    for case in plan.cases:
        lines = [output.lines[case.id] for output in plan.outputs if case.id in output.lines]
        for name in plan.pack.questions:
            labels = [line.decisions[name].label for line in lines if name in line.decisions]
            if len(labels) > 1:
                yield {"case_id": case.id, "question": name, "labels": labels}


def _flips(plan: PackPlan) -> list[dict[str, Any]]:
    return [decision for decision in _repeated(plan) if len(set(decision["labels"])) > 1]


def _stability(plan: PackPlan) -> dict[str, Any]:
    flips = _flips(plan)
    return {"compared": len(list(_repeated(plan))), "flipped": len(flips), "flips": flips}
