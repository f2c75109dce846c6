"""The parts of a report that read the same in every format."""

from __future__ import annotations

import re

from ..core.report import Gate, Metric, Report, Table
from .gates import verdict
from .numbers import counted, figure, gate_figures

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    """Text from a skill or a model, with its control codes spelt out rather than obeyed."""
    return _CONTROL.sub(lambda code: ascii(code[0])[1:-1], " ".join(text.split()))


def headline(report: Report) -> str:
    return f"{verdict(report).upper()}: {report.subject or report.kind}"


def figures_table(report: Report) -> Table:
    """Each metric that has a value, beside its gate, and then the other gates."""
    gates = {
        gate.name: gate for gate in report.gates if gate.value is not None or not report.errors
    }
    names = [name for name, metric in report.metrics.items() if metric.value is not None]
    rows = tuple(
        _row(name, report.metrics.get(name, Metric(None)), gates.get(name))
        for name in dict.fromkeys((*names, *gates))
    )
    return Table("Figures", ("metric", "value", "gate", "result", "detail"), rows)


def _row(name: str, metric: Metric, gate: Gate | None) -> tuple[str, ...]:
    detail = metric.details.get("unit", "")
    spread = metric.details.get("spread")
    if spread and spread["stdev"] is not None:
        detail = f"spread {figure(spread['min'])} to {figure(spread['max'])} across iterations"
    if gate is None:
        return name, figure(metric.value), "", "", detail
    value, threshold = gate_figures(gate)
    bound = f"{'<=' if gate.is_ceiling else '>='} {threshold}"
    return name, value, bound, "pass" if gate.passed else "FAIL", detail


def usage_line(report: Report) -> str:
    usage, models = report.usage, report.details.get("models", {})
    if not usage.get("calls"):
        return ""
    parts = [counted(usage["calls"], "call")]
    if usage["input_tokens"] is not None and usage["output_tokens"] is not None:
        parts.append(f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out")
    if usage["cost_usd"] is not None:
        parts.append(f"{usage['cost_usd']:.2f} USD")
    parts += [f"{role}: {', '.join(names)}" for role, names in models.items() if names]
    return "; ".join(parts)
