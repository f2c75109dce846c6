"""The summary for a terminal: the verdict first, then what to mend."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.report import Diff, Findings, Report, Table
from .lead import lead
from .summary import (
    figures_table,
    headline,
    one_line,
    printable,
    tables_of,
    usage_lines,
    warnings_of,
)

_MOST_ROWS = 20


def render(report: Report) -> str:
    blocks = [[one_line(line) for line in (headline(report), *lead(report), *report.notes)]]
    if not report.waiting:
        blocks += [list(_findings(findings)) for findings in report.findings]
        blocks += [list(_diff(diff)) for diff in report.diffs if not diff.is_detail]
        blocks.append(list(table(figures_table(report))))
        blocks += [list(table(shown)) for shown in tables_of(report)]
    blocks.append([f"warning: {one_line(warning)}" for warning in warnings_of(report)])
    blocks.append([one_line(line) for line in usage_lines(report) if not report.waiting])
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _findings(findings: Findings) -> Iterator[str]:
    if findings.rows:
        yield f"{one_line(findings.title)} ({len(findings.rows)})"
    for row in findings.rows[:_MOST_ROWS]:
        case = one_line(row.case)
        yield f"  {case}  {one_line(row.text)}"
        if row.note:
            yield f"  {' ' * len(case)}    {one_line(row.note)}"
    yield from _rest(len(findings.rows))


def _diff(diff: Diff) -> Iterator[str]:
    lines = diff.text.splitlines()
    yield one_line(diff.title)
    yield from (f"  {printable(line)}".rstrip() for line in lines[:_MOST_ROWS])
    if lines[_MOST_ROWS:]:
        yield "  ... and more, in report.html"


def table(shown: Table) -> Iterator[str]:
    if not shown.rows:
        return
    rows = [[one_line(cell) for cell in row] for row in (shown.header, *shown.rows[:_MOST_ROWS])]
    if shown.title != "Figures":
        yield one_line(shown.title)
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip()
    yield from _rest(len(shown.rows))


def _rest(count: int) -> Iterator[str]:
    if count > _MOST_ROWS:
        yield f"  ... and {count - _MOST_ROWS} more, in the reports and under --json"
