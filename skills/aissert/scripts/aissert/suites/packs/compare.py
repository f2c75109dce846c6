"""Compares two recordings of a pack, decision by decision."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.errors import AissertError
from ...core.report import Finding, Findings, Metric, Report, Table, about_input
from ...formats.fields import Diagnostics
from ...report.numbers import counted, figure
from ...stats.mcnemar import mcnemar
from . import warnings
from .check import dollars
from .figures import DecisionRow, Rates, rows_of, spending
from .pack import Pack
from .recording import Predictions

_Pair = tuple[DecisionRow, DecisionRow]


@dataclass(frozen=True)
class NamedPredictions:
    file: str
    recording: Predictions


def compare(
    pack: Pack, a: NamedPredictions, b: NamedPredictions, rates: Rates, diagnostics: Diagnostics
) -> Report:
    later = {(row.case.id, row.question.id): row for row in rows_of(pack, b.recording)}
    pairs = [
        (row, later[key])
        for row in rows_of(pack, a.recording)
        if (key := (row.case.id, row.question.id)) in later
    ]
    if not pairs:
        diagnostics.raise_errors()
        raise AissertError(f"{a.file} and {b.file}: answer no question in common. Record both.")
    groups = {name: [p for p in pairs if p[0].question.id == name] for name in pack.questions}
    questions = {name: _paired(group) for name, group in groups.items() if group}
    overall, sides = _paired(pairs), {"a": a, "b": b}
    costs = {key: spending(pack, side.recording, rates).per_case() for key, side in sides.items()}
    models = {key: warnings.models_of(pack, side.recording) for key, side in sides.items()}
    priced = sorted({model for key in sides if costs[key] is not None for model in models[key]})
    notes = [_describe(key, side, models[key], costs[key]) for key, side in sides.items()]
    notes.append(
        f"Of {counted(len(pairs), 'paired decision')}, A alone has {overall['only_a']:,} right and "
        f"B alone {overall['only_b']:,}: McNemar exact p = {overall['p_value']:.4f}."
    )
    lost = [pair for pair in pairs if pair[0].right > pair[1].right]
    return Report(
        kind="pack-compare",
        subject=f"{pack.id} {pack.version}, B against A",
        notes=tuple(notes),
        metrics={
            "accuracy_delta": Metric(overall["delta"], details={"p_value": overall["p_value"]})
        },
        findings=(_changes("Right in A, wrong in B", lost),),
        tables=(_table([*questions.items(), ("overall", overall)]),),
        errors=tuple(diagnostics.errors),
        warnings=(*about_input(diagnostics.warnings), *warnings.about_prices(priced, rates)),
        details={
            **overall,
            "per_question": questions,
            "cost_per_case_usd": costs,
            "recorded_models": models,
            "regressions": [
                {"case_id": first.case.id, "question": first.question.id, "got": second.label}
                for first, second in lost
            ],
        },
    )


def _paired(pairs: Sequence[_Pair]) -> dict[str, Any]:
    count = len(pairs)
    only_a = sum(a.right > b.right for a, b in pairs)
    only_b = sum(b.right > a.right for a, b in pairs)
    return {
        "n": count,
        "accuracy_a": Fraction(sum(a.right for a, _ in pairs), count),
        "accuracy_b": Fraction(sum(b.right for _, b in pairs), count),
        "delta": Fraction(only_b - only_a, count),
        "only_a": only_a,
        "only_b": only_b,
        "p_value": mcnemar(only_a, only_b),
    }


def _describe(
    key: str, side: NamedPredictions, models: Sequence[str], cost: Fraction | None
) -> str:
    parts = [
        side.file,
        warnings.some(models),
        "" if cost is None else f"{dollars(cost)} USD a case",
    ]
    return f"{key.upper()}: {'; '.join(filter(None, parts))}"


def _changes(title: str, pairs: Sequence[_Pair]) -> Findings:
    rows = (
        Finding(
            a.case.id, f"{a.question.id}: {a.label} became {b.label} at {b.probability:.2f}", ""
        )
        for a, b in pairs
    )
    return Findings(title, tuple(rows))


def _table(groups: Sequence[tuple[str, dict[str, Any]]]) -> Table:
    header = ("question", "n", "accuracy A", "accuracy B", "delta", "only A", "only B", "p")
    rows = tuple(
        (
            *(name, f"{g['n']:,}", figure(g["accuracy_a"], 3), figure(g["accuracy_b"], 3)),
            *(f"{float(g['delta']):+.3f}", f"{g['only_a']:,}", f"{g['only_b']:,}"),
            figure(g["p_value"], 4),
        )
        for name, g in groups
    )
    return Table("By question", header, rows)
