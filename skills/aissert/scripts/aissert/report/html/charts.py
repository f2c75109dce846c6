"""Charts as inline SVG, and confusion matrices as tables. Neither needs a script."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from ...core.report import Chart, Matrix, Point
from .text import escaped

_WIDTH, _HEIGHT = 440, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 424, 14, 294
_LONGEST_LABEL = 28  # characters, which fit in half the width
_FINE_TICKS = 6  # an axis of more tenths than this has a tick at every second one


def render(charts: Sequence[Chart], matrices: Sequence[Matrix]) -> Iterator[str]:
    if charts:
        yield f'<div class="charts">{"".join(map(_chart, charts))}</div>'
    if matrices:
        yield "<h2>Confusion: what was expected, by row, and what was answered</h2>"
        yield f'<div class="matrices">{"".join(map(_matrix, matrices))}</div>'


def _chart(chart: Chart) -> str:
    points = (*chart.line, *chart.marks)
    xs, ys = [point.x for point in points], [point.y for point in points]
    x_ticks, y_ticks = (_ticks(xs + ys if chart.diagonal else values) for values in (xs, ys))
    x_ticks = x_ticks if chart.x_is_share else _amount_ticks(xs)
    x, y = _scale(x_ticks, _LEFT, _RIGHT), _scale(y_ticks, _BOTTOM, _TOP)
    parts = [
        *(f'<path class="rule" d="M{x(tick)} {_TOP}V{_BOTTOM}"/>' for tick in x_ticks),
        *(f'<path class="rule" d="M{_LEFT} {y(tick)}H{_RIGHT}"/>' for tick in y_ticks),
        *(_text(f"{tick:g}", x(tick), _BOTTOM + 18) for tick in x_ticks),
        *(_text(f"{tick:g}", _LEFT - 17, y(tick) + 4) for tick in y_ticks),
        _text(chart.x_title, (_LEFT + _RIGHT) / 2, _HEIGHT - 6),
        f'<g transform="rotate(-90)">{_text(chart.y_title, -(_TOP + _BOTTOM) / 2, 12)}</g>',
        f'<path class="ideal" d="M{_LEFT} {_BOTTOM}L{_RIGHT} {_TOP}"/>' if chart.diagonal else "",
        f'<polyline points="{" ".join(f"{x(p.x)},{y(p.y)}" for p in chart.line)}"/>',
        *(_dot(point, x(point.x), y(point.y)) for point in chart.marks),
        *(
            _label(p.label, x(p.x), y(p.y), n)
            for n, p in enumerate(p for p in chart.marks if p.label)
        ),
    ]
    title = escaped(chart.title)
    return (
        f'<section><h2>{title}</h2><figure class="card">'
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
        f"{''.join(parts)}</svg><figcaption><small>{escaped(chart.caption)}</small></figcaption>"
        "</figure></section>"
    )


def _ticks(values: Sequence[float]) -> list[float]:
    """From a round share at or below every value, up to 1."""
    tenths = max(2, 10 - math.floor(10 * min(*values, 1)))
    step = 1 if tenths <= _FINE_TICKS else 2
    return [tenth / 10 for tenth in range(10, 10 - tenths - step, -step)][::-1]


def _amount_ticks(values: Sequence[float]) -> list[float]:
    """From 0 to above every value, in at most five round steps. A few runs get a tick each."""
    if all(isinstance(value, int) for value in values) and 1 < max(values) <= _FINE_TICKS * 2:
        return list(range(1, int(max(values)) + 1))
    most = max(values) or 1
    unit = 10.0 ** math.floor(math.log10(most / 4))
    step = next(unit * times for times in (1, 2, 5, 10) if most / (unit * times) < 5)
    step = max(step, 1) if all(isinstance(value, int) for value in values) else step
    return [step * count for count in range(math.floor(most / step) + 2)]


def _scale(ticks: Sequence[float], start: int, end: int) -> Callable[[float], float]:
    least, width = ticks[0], ticks[-1] - ticks[0]
    return lambda value: round(start + (end - start) * (value - least) / width, 1)


def _label(text: str, x: float, y: float, number: int) -> str:
    """On the side with more room, and at two heights in turn, so that neighbours stay legible."""
    side, away = "end" if x > _WIDTH / 2 else "start", 20 + 15 * (number % 2)
    place = f'x="{x}" y="{y + (away if y < _HEIGHT / 2 else 8 - away)}"'
    shown = text if len(text) <= _LONGEST_LABEL else f"\u2026{text[1 - _LONGEST_LABEL :]}"
    return f'<text class="label" style="text-anchor:{side}" {place}>{escaped(shown)}</text>'


def _text(text: str, x: float, y: float) -> str:
    return f'<text x="{x}" y="{y}">{escaped(text)}</text>'


def _dot(point: Point, x: float, y: float) -> str:
    shape = 'class="ring" r="6"' if point.ringed else 'r="4.5"'
    return f'<circle {shape} cx="{x}" cy="{y}"><title>{escaped(point.note)}</title></circle>'


def _matrix(matrix: Matrix) -> str:
    head = "".join(f'<th scope="col">{escaped(label)}</th>' for label in matrix.labels)
    rows = []
    for expected, counts in enumerate(matrix.counts):
        cells = (
            f'<td class="{"good" if answered == expected else "bad"}">{count:,}</td>'
            if count
            else "<td>0</td>"
            for answered, count in enumerate(counts)
        )
        label = escaped(matrix.labels[expected])
        rows.append(f'<tr><th scope="row">{label}</th>{"".join(cells)}</tr>')
    return (
        f'<div class="card scroll" tabindex="0"><table class="grid matrix">'
        f"<caption>{escaped(matrix.title)}</caption><tr><td></td>{head}</tr>{''.join(rows)}"
        "</table></div>"
    )
