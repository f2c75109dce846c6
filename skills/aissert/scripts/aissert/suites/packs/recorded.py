"""What `pack record` reports: what its files hold, and how stable the rounds were."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from ...core.files import shown
from ...core.report import Finding, Findings, Report, notices
from ...grading.metrics import PACK
from ...report.gates import apply, exactly
from ...report.numbers import counted
from ...runs.exchange import Call
from ...runs.usage import usage_of
from . import warnings
from .output import Output
from .pack import Pack
from .spec import KIND, PackSpec


def summary(spec: PackSpec, outputs: Sequence[Output], calls: Sequence[Call]) -> Report:
    pack = spec.pack
    failed = [
        Finding(case.id, line.error, shown(output.path) if outputs[1:] else "")
        for output in outputs
        for case in pack.cases
        if (line := output.lines.get(case.id)) and line.error
    ]
    files = {shown(o.path): sum(o.has(case.id) for case in pack.cases) for o in outputs}
    notes = [
        f"{file}: {count:,} of {counted(len(pack.cases), 'case')} answered."
        for file, count in files.items()
    ]
    notes += [f"The earlier {o.path.name} is kept as {shown(o.copy)}" for o in outputs if o.copy]
    stability = _stability(pack, outputs) if len(outputs) > 1 else None
    if stability and stability["compared"]:
        notes.append(
            f"Stability: {stability['flipped']:,} of {counted(stability['compared'], 'decision')} "
            f"flipped across {len(outputs)} rounds."
        )
    flips = (
        Finding(f["case_id"], f["question"], ", ".join(f["labels"])) for f in _flips(pack, outputs)
    )
    usage = usage_of(calls, spec.prices)
    error_rate = Fraction(len(failed), len(pack.cases) * len(outputs))
    return Report(
        kind=KIND,
        subject=f"recording {pack.id} {pack.version}",
        notes=tuple(notes),
        gates=tuple(apply(PACK, {}, {"case_error_rate": exactly(error_rate)})) if failed else (),
        findings=(
            Findings("Failed cases, which --resume asks again", tuple(failed)),
            Findings("Flipped decisions", tuple(flips)),
        ),
        warnings=(
            *notices("mixed_models", _mixed(pack, outputs)),
            *notices("host", dict.fromkeys(note for call in calls for note in call.notes)),
        ),
        usage={key: value for key, value in usage.items() if not isinstance(value, dict)},
        details={"answered": files, "case_errors": len(failed), "stability": stability},
    )


def _mixed(pack: Pack, outputs: Sequence[Output]) -> Iterator[str]:
    for output in outputs:
        if len(models := warnings.models_of(pack, output.lines)) > 1:
            yield f"{shown(output.path)}: mixes models ({warnings.some(models)}). Record it afresh."


def _repeated(pack: Pack, outputs: Sequence[Output]) -> Iterator[dict[str, Any]]:
    """Each decision that two rounds or more have made, with its label in each."""
    for case in pack.cases:
        lines = [output.lines[case.id] for output in outputs if case.id in output.lines]
        for name in pack.questions:
            labels = [line.decisions[name].label for line in lines if name in line.decisions]
            if len(labels) > 1:
                yield {"case_id": case.id, "question": name, "labels": labels}


def _flips(pack: Pack, outputs: Sequence[Output]) -> list[dict[str, Any]]:
    return [decision for decision in _repeated(pack, outputs) if len(set(decision["labels"])) > 1]


def _stability(pack: Pack, outputs: Sequence[Output]) -> dict[str, Any]:
    flips = _flips(pack, outputs)
    return {"compared": len(list(_repeated(pack, outputs))), "flipped": len(flips), "flips": flips}
