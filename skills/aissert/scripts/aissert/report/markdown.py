"""report.md, short enough for a pull-request comment."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..core.report import Report, Table
from .lead import COMMAND, lead
from .summary import figures_table, headline, one_line, tables_of, usage_lines, warnings_of

_MOST_ROWS = 30
_MOST_CHARACTERS = 250
_COMMENT_LIMIT = 60_000  # GitHub takes 65,536 characters
_LEGEND = (
    "An interval shows where a figure might lie with other cases or, for a change, how far noise "
    "could move it. A gate looks at the value, unless it names a bound or p."
)
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# What a code host would turn into a mention, a cross-reference or a link.
_LINKED = re.compile(r"@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.)")


def render(report: Report) -> str:
    blocks = [
        f"## aissert {_text(headline(report))}",
        *map(_with_commands, lead(report)),
    ]
    blocks += map(_text, report.notes)
    blocks += [f"> **Error:** {_text(error, None)}" for error in report.errors[:_MOST_ROWS]]
    blocks += [
        f"> **Warning:** {_text(warning, None)}" for warning in warnings_of(report)[:_MOST_ROWS]
    ]
    lists = [
        Table(
            f"{findings.title} ({len(findings.rows)})",
            ("case", "text", "detail"),
            tuple((row.case, row.text, row.note) for row in findings.rows),
        )
        for findings in report.findings
    ]
    figures = figures_table(report)
    for table in (*lists, figures, *tables_of(report)):
        if table.rows and not report.waiting:
            blocks += [f"### {_text(table.title)}", _table(table)]
            blocks += [_LEGEND] if table is figures and "interval" in table.header else []
    blocks += map(_text, usage_lines(report))
    return _fitted([block for block in blocks if block])


def _fitted(blocks: Sequence[str]) -> str:
    text = "\n\n".join(blocks)
    if len(text) > _COMMENT_LIMIT:
        text = text[: text.rindex("\n", 0, _COMMENT_LIMIT)] + "\n\nThe rest is in report.html."
    return text + "\n"


def _table(table: Table) -> str:
    lines = [_row(table.header), "|---" * len(table.header) + "|"]
    lines += map(_row, table.rows[:_MOST_ROWS])
    if len(table.rows) > _MOST_ROWS:
        lines += ["", f"And {len(table.rows) - _MOST_ROWS} more, in results.json."]
    cells = (cell for row in table.rows[:_MOST_ROWS] for cell in row)
    if any(len(one_line(cell)) > _MOST_CHARACTERS for cell in cells):
        lines += ["", "For the text that is cut short here, open report.html."]
    return "\n".join(lines)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str, most: int | None = _MOST_CHARACTERS) -> str:
    line = one_line(text)
    if most and len(line) > most:
        line = line[:most] + "..."
    return _escaped(line)


def _with_commands(line: str) -> str:
    parts = COMMAND.split(one_line(line))
    return "".join(f"`{part}`" if n % 2 else _escaped(part) for n, part in enumerate(parts))


def _escaped(line: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", line).translate(_ENTITIES)
    return _LINKED.sub(r"\g<0>&#8203;", line)
