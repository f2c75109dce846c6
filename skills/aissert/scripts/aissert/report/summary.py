"""The parts of a report that read the same in every format."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..core.report import Gate, Metric, Report, Table
from .gates import verdict
from .numbers import counted, figure, gate_figures, signed
from .words import words_for

_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_LEAST_P = 0.001
_TEST = re.compile(r"_p_(loss|gain)$")


def printable(text: str) -> str:
    """Text from a skill or a model, with its control codes spelt out rather than obeyed."""
    return text if text.isprintable() else _CONTROL.sub(lambda code: ascii(code[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def verdict_word(report: Report) -> str:
    """The verdict in capitals. A run with no gate, such as an estimate or a draft, is only OK."""
    return "OK" if verdict(report) == "pass" and not report.gates else verdict(report).upper()


def headline(report: Report) -> str:
    return f"{verdict_word(report)}: {report.subject or report.kind}"


@dataclass(frozen=True)
class Figure:
    name: str
    metric: Metric
    gate: Gate | None
    words: str = ""

    @property
    def is_tested(self) -> bool:
        """Whether it is a change, whose gate is on the chance that noise gives it."""
        return self.gate is not None and self.gate.name != self.name

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """Of a change, the interval that agrees with its test."""
        low, high = self.metric.details.get("on_these_items", (self.metric.low, self.metric.high))
        return low, high

    @property
    def value(self) -> str:
        if self.gate and not self.is_tested and self.metric.value in (None, self.gate.value):
            return gate_figures(self.gate)[0]
        return self._number(self.metric.value)

    @property
    def interval(self) -> str:
        low, high = self.ends
        return "" if low is None else f"{self._number(low)} to {self._number(high)}"

    @property
    def bound(self) -> str:
        if self.gate is None:
            return ""
        if self.is_tested:
            return f"p {self.gate.relation} {float(self.gate.threshold):g}"
        condition = f"{self.gate.relation} {gate_figures(self.gate)[1]}"
        gates_the_value = self.metric.value in (None, self.gate.value)
        return condition if gates_the_value else f"bound {condition}"

    @property
    def chance(self) -> str:
        """Of a tested change: how likely noise alone is to give it."""
        if self.gate is None or self.gate.value is None or not self.is_tested:
            return ""
        is_tiny = self.gate.value < _LEAST_P
        return f"p < {_LEAST_P}" if is_tiny else f"p = {gate_figures(self.gate)[0]}"

    @property
    def result(self) -> str:
        return "" if self.gate is None else "pass" if self.gate.passed else "FAIL"

    @property
    def detail(self) -> str:
        details = self.metric.details
        parts = [self.words if "on_these_items" in details else details.get("unit", self.words)]
        if details.get("rerun_could_differ"):
            parts.append("too close to call")
        if self.gate and (test := _TEST.search(self.gate.name)):
            parts.append(f"the chance of such a {test[1]} from noise alone")
            parts[-1] += f": {self.chance}" if self.chance else ""
        if (spread := details.get("spread")) and spread["stdev"]:
            parts.append(f"iterations {figure(spread['min'])} to {figure(spread['max'])}")
        return "; ".join(filter(None, parts))

    def _number(self, value: Fraction | float | None) -> str:
        return signed(value) if self.name.endswith("_delta") else figure(value)


def figures(report: Report) -> list[Figure]:
    """Each metric that has a value, beside its gate, and then the other gates."""
    gates = {g.name: g for g in report.gates if g.value is not None or not report.errors}
    names = [name for name, metric in report.metrics.items() if metric.value is not None]
    for test in [name for name in gates if _TEST.search(name)]:
        if (change := _TEST.sub("_delta", test)) in names:
            gates[change] = gates.pop(test)
    return [
        Figure(
            name,
            report.metrics.get(name, Metric(None)),
            gates.get(name),
            words_for(name, report.kind),
        )
        for name in dict.fromkeys((*names, *gates))
    ]


def figures_table(report: Report) -> Table:
    header = ("metric", "value", "interval", "gate", "result", "detail")
    rows = [(f.name, f.value, f.interval, f.bound, f.result, f.detail) for f in figures(report)]
    return _without_columns_of(("",), Table("Figures", header, tuple(rows)))


def tables_of(report: Report) -> list[Table]:
    """Less the columns in which nothing is known."""
    return [_without_columns_of(("", "n/a"), table) for table in report.tables if table.rows]


def _without_columns_of(blanks: Sequence[str], table: Table) -> Table:
    columns = enumerate(zip(*table.rows))
    used = [index for index, cells in columns if not index or set(cells).difference(blanks)]
    header, *rows = (tuple(row[index] for index in used) for row in (table.header, *table.rows))
    return Table(table.title, header, tuple(rows))


def warnings_of(report: Report) -> list[str]:
    """The texts of the warnings, except those that the notes already show."""
    return [warning.text for warning in report.warnings if warning.text not in report.notes]


def usage_lines(report: Report) -> list[str]:
    models = report.details.get("models", {})
    if "target" not in report.usage:
        return [_usage("total", report.usage, ())] if report.usage.get("calls") else []
    return [
        _usage(side, report.usage[side], models.get(role, ()))
        for side, role in (("target", "target"), ("judges", "judge"))
        if report.usage[side]["calls"]
    ]


def _usage(side: str, usage: Mapping[str, Any], models: Sequence[str]) -> str:
    parts = [counted(usage["calls"], "call"), *models]
    if usage.get("input_tokens") is not None and usage.get("output_tokens") is not None:
        parts.append(f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out")
    cost = usage.get("cost_usd")
    parts.append("cost unknown" if cost is None else f"{cost:.{2 if cost >= 0.1 else 4}f} USD")
    if round(usage.get("p95_seconds") or 0, 1):
        parts.append(f"p50 {usage['p50_seconds']:.1f} s, p95 {usage['p95_seconds']:.1f} s")
    return f"{side}: {'; '.join(parts)}"
