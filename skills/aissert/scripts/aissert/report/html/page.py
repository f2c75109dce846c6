"""The page: what happened, what to mend, the figures, and then every case."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from ...core.files import utf8
from ...core.report import Diff, Findings, Report, Table
from ..gates import verdict
from ..lead import COMMAND, lead
from ..numbers import p_value, signed
from ..summary import Figure, figures, headline, tables_of, usage_lines, verdict_word, warnings_of
from . import charts, panels
from .text import SIGNS, TONES, breakable, escaped, status_badge

_OPEN_ROWS = 12
_SHORT_CELL = 32  # characters, which stay on one line
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_LEGEND = (
    '<p class="legend">A dot is a figure, and the upright line its gate, or no change. The bar is '
    "its interval: where it might lie with other cases or, for a change, how far noise could move "
    "it.</p>"
)
_STATUSES = ("pass", "fail", "gap", "error", "skipped")


def render(report: Report) -> str:
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    head = (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{escaped(headline(report))}</title>\n<style>\n{style}</style>\n</head>"
    )
    return "\n".join((head, "<body><main>", *_body(report), "</main></body>\n</html>\n"))


def _body(report: Report) -> Iterator[str]:
    tone = "plain" if verdict_word(report) == "OK" else TONES[verdict(report)]
    sign, anchors = "" if tone == "plain" else f"{SIGNS[tone]} ", panels.anchors(report.panels)
    yield f'<header class="{tone}"><p class="kind">aissert {escaped(report.kind)}</p>'
    yield f"<h1><b>{sign}{verdict_word(report)}</b> {escaped(report.subject)}</h1>"
    yield from (f'<p class="lead">{_with_commands(line)}</p>' for line in lead(report))
    yield from (f"<p>{escaped(note)}</p>" for note in report.notes)
    yield "</header>"
    yield from (f'<p class="alert bad"><b>Error</b> {escaped(e)}</p>' for e in report.errors)
    yield from _other_reports(report)
    for findings in report.findings:
        yield from _findings(findings, anchors)
    yield from map(_diff, report.diffs)
    rows = figures(report)
    canary = [row for row in rows if row.name.startswith("canary_") and report.kind != "canary"]
    own = [row for row in rows if row not in canary]
    yield from _figures("Gates and figures", own)
    yield _LEGEND if any(row.interval for row in own) else ""
    yield from (
        f'<p class="alert doubt"><b>Warning</b> {escaped(w)}</p>' for w in warnings_of(report)
    )
    yield from charts.render(report.charts, report.matrices)
    for table in tables_of(report):
        yield from _table(table, anchors)
    yield from _figures("Canary: how often the judges agreed with known answers", canary)
    yield from panels.render(report.panels)
    yield f"<footer>{'<br>'.join(map(escaped, usage_lines(report)))}</footer>"


def _with_commands(line: str) -> str:
    return COMMAND.sub(r"<code>\1</code>", escaped(line))


def _other_reports(report: Report) -> Iterator[str]:
    badges = {case.id: status_badge(case.status) for case in report.cases}
    links = "".join(
        f'<p>{badges.get(name, "")} <a href="./{quote(utf8(to))}">{escaped(name)}</a></p>'
        for name, to in report.links.items()
    )
    if links:
        yield f'<h2>Each suite\'s report</h2><nav class="card">{links}</nav>'


def _figures(title: str, rows: Sequence[Figure]) -> Iterator[str]:
    if rows:
        yield f'<h2>{title}</h2><div class="card">'
        for row in rows:
            facts = (row.detail, f"interval {row.interval}" if row.interval else "")
            needs = f"needs {row.bound}" if row.bound else ""
            result = status_badge(row.result.lower()) if row.gate else ""
            yield (
                f'<div class="figure"><b class="name">{breakable(row.name)}</b>'
                f'<span class="value">{row.value}</span>{_track(row)}'
                f'<span class="result">{result}</span>'
                f"<small>{escaped('; '.join(filter(None, (*facts, needs))))}</small></div>"
            )
        yield _elsewhere([row for row in rows if "sign_flip_p_value" in row.metric.details])
        yield "</div>"


def _elsewhere(rows: Sequence[Figure]) -> str:
    lines = "".join(
        f"<p>{escaped(row.name)}: {signed(row.metric.low)} to {signed(row.metric.high)} "
        f"(p = {p_value(row.metric.details['sign_flip_p_value'])})</p>"
        for row in rows
    )
    title = "Details: would it hold on other items? This decides nothing."
    return f'<details class="more"><summary>{title}</summary>{lines}</details>' if rows else ""


def _diff(diff: Diff) -> str:
    def kind(line: str) -> str:
        is_name = line.startswith(("--- a/", "+++ b/"))
        return "file" if is_name else {"+": "good", "-": "bad", "@": "plain"}.get(line[:1], "")

    lines = "".join(
        f'<span class="{kind(line)}">{escaped(line) or " "}</span>'
        for line in diff.text.splitlines()
    )
    return (
        f'<details class="card"{"" if diff.is_detail else " open"}><summary>'
        f'<b>{escaped(diff.title)}</b></summary><pre class="diff">{lines}</pre></details>'
    )


def _track(row: Figure) -> str:
    """The interval as a bar, the value as a dot, and the threshold or zero as a line."""
    metric, gate, (low, high) = row.metric, row.gate, row.ends
    value = metric.value if metric.value is not None or gate is None else gate.value
    if value is None or (gate is None and metric.low is None):
        return "<span></span>"
    line = 0 if row.name.endswith("_delta") else gate.threshold if gate else None
    points = [float(point) for point in (value, line, low, high) if point is not None]
    if row.name.endswith("_delta"):
        end = max(0.1, *map(abs, points)) * 1.2
        start = -end
    else:
        start, end = min(0.0, *points), max(1.0, *points)

    def at(point: float) -> float:
        return round(100 * (point - start) / (end - start), 1)

    parts = []
    if low is not None and high is not None:
        width = at(high) - at(low)
        parts.append(f'<i class="span" style="left:{at(low)}%;width:{width:.1f}%"></i>')
    if line is not None:
        parts.append(f'<i class="line" style="left:{at(float(line))}%"></i>')
    parts.append(f'<i class="dot" style="left:{at(float(value))}%"></i>')
    tone = "plain" if gate is None else "good" if gate.passed else "bad"
    return f'<span class="track {tone}" aria-hidden="true">{"".join(parts)}</span>'


def _link(case: str, anchors: Mapping[str, str]) -> str:
    return f'<a href="#{anchors[case]}">{escaped(case)}</a>' if case in anchors else breakable(case)


def _findings(findings: Findings, anchors: Mapping[str, str]) -> Iterator[str]:
    rows = [
        f'<div class="finding"><span>{_link(row.case, anchors)}</span>'
        f"<span>{escaped(row.text)}<small>{escaped(row.note)}</small></span></div>"
        for row in findings.rows
    ]
    if rows:
        yield f'<h2>{escaped(findings.title)} ({len(rows):,})</h2><div class="card">'
        yield from _folded("".join(rows[:_OPEN_ROWS]), "".join(rows[_OPEN_ROWS:]), len(rows))
        yield "</div>"


def _table(table: Table, anchors: Mapping[str, str]) -> Iterator[str]:
    def width(text: str) -> str:
        return ' class="long"' if len(text) > _SHORT_CELL else ""

    def cell(text: str) -> str:
        return f"<td{width(text)}>{status_badge(text) if text in _STATUSES else escaped(text)}</td>"

    def part(rows: Sequence[Sequence[str]]) -> str:
        head = "".join(f'<th scope="col">{escaped(name)}</th>' for name in table.header)
        body = "".join(
            f'<tr><th scope="row"{width(first)}>{_link(first, anchors)}</th>'
            f"{''.join(map(cell, rest))}</tr>"
            for first, *rest in rows
        )
        return f'<div class="scroll rows" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'

    if rows := table.rows:
        yield f'<h2>{escaped(table.title)}</h2><div class="card">'
        yield from _folded(part(rows[:_OPEN_ROWS]), part(rows[_OPEN_ROWS:]), len(rows))
        yield "</div>"


def _folded(first: str, rest: str, count: int) -> Iterator[str]:
    yield first
    if count > _OPEN_ROWS:
        more = f"<summary>{count - _OPEN_ROWS:,} more</summary>"
        yield f'<details class="more">{more}{rest}</details>'
