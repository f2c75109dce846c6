"""Each case in full: its expectations by iteration, and its outputs marked in place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.report import Note, Panel, Passage
from .files import Files
from .text import SIGNS, badge, escaped, status_badge
from .transcript import transcript

_OPEN_PANELS = 3
_LISTED_PANELS = 25
_ROOM = 4_000_000  # characters of the worst cases in full; the others are shown in short
_IN_SHORT = (
    "<p><small>To keep the page quick, this shows only the output and what went wrong. The other "
    "rulings are in results.json, and any messages and tool calls in calls.jsonl.</small></p>"
)
_SOUND = " data-sound"  # which the filter hides
_FILTER = '<input type="checkbox" id="only"> <label for="only">Show only what went wrong</label>'
_LEGEND = (
    '<p class="legend">In the outputs: <mark class="good">supported</mark> '
    '<mark class="bad">unsupported</mark> <mark class="doubt">unverified</mark> '
    '<mark class="quoted">quoted by a judge</mark> <em>not read as a claim</em></p>'
)


def anchors(panels: Sequence[Panel]) -> dict[str, str]:
    return {panel.case.id: f"case-{number}" for number, panel in enumerate(panels, 1)}


def render(panels: Sequence[Panel]) -> Iterator[str]:
    if not panels:
        return
    ids, files, room = anchors(panels), Files(), _ROOM
    yield f"<h2>Case by case</h2>{_FILTER}"
    if any(passage.extracted for panel in panels for passage in panel.passages):
        yield _LEGEND
    ranked = sorted(panels, key=lambda panel: (panel.case.status == "pass", -_trouble(panel)))
    for rank, panel in enumerate(ranked):
        if rank == _LISTED_PANELS:
            yield f'<details class="more"><summary>{len(ranked) - rank:,} more</summary>'
        shown = rank == 0 or (rank < _OPEN_PANELS and _trouble(panel) > 0)
        text = _panel(panel, ids[panel.case.id], shown, files, is_full=room > 0)
        room -= len(text)
        yield text
    if len(ranked) > _LISTED_PANELS:
        yield "</details>"


def _panel(panel: Panel, anchor: str, shown: bool, files: Files, is_full: bool) -> str:
    sound = _SOUND if panel.case.status == "pass" and not _trouble(panel) else ""
    worst = max(panel.passages, key=_faults, default=None)
    passages = "".join(_passage(p, p is worst, files, is_full) for p in panel.passages)
    return (
        f'<details class="card case"{sound}{" open" if shown else ""}><summary>'
        f"{status_badge(panel.case.status)} "
        f"<b>{escaped(panel.case.id)}</b> <small>{escaped(panel.summary)}</small></summary>"
        f'<div id="{anchor}">{_grid(panel) if is_full else _IN_SHORT}'
        f"<details><summary>Input</summary><pre>{escaped(panel.input)}</pre></details>"
        f"{passages}</div></details>"
    )


def _is_wrong(note: Note) -> bool:
    return note.tone in ("bad", "doubt")


def _faults(passage: Passage) -> int:
    return sum(map(_is_wrong, passage.notes))


def _trouble(panel: Panel) -> int:
    return sum(map(_faults, panel.passages))


def _grid(panel: Panel) -> str:
    if not panel.grid:
        return ""
    head = "".join(f'<th scope="col">#{n}</th>' for n in range(1, len(panel.grid[0]) + 1))
    rows = []
    for notes in panel.grid:
        flaky = badge("doubt", "flaky") if len({note.word for note in notes}) > 1 else ""
        cells = "".join(
            f'<td class="{note.tone}" aria-label="{note.word}">{SIGNS[note.tone]}</td>'
            for note in notes
        )
        title = f'<th scope="row">{escaped(notes[0].text)} {flaky}</th>'
        rows.append(f"<tr{'' if any(map(_is_wrong, notes)) else _SOUND}>{title}{cells}</tr>")
    table = (
        f'<table class="grid"><tr><th scope="col">Expected</th>{head}</tr>{"".join(rows)}</table>'
    )
    sound = "" if any(_is_wrong(note) for notes in panel.grid for note in notes) else _SOUND
    return f'<div class="scroll" tabindex="0"{sound}>{table}</div>'


def _passage(passage: Passage, shown: bool, files: Files, is_full: bool) -> str:
    wrong = "".join(_note(note) for note in passage.notes if _is_wrong(note))
    right = [_note(note) for note in passage.notes if is_full and not _is_wrong(note)]
    rest = f"<details><summary>{len(right)} as they should be</summary>{''.join(right)}</details>"
    text = transcript(passage if is_full else replace(passage, steps=()))
    faults = badge("bad", f"{_faults(passage)} to look at") if wrong else ""
    return (
        f"<details{'' if wrong else _SOUND}{' open' if shown else ''}>"
        f"<summary>{escaped(passage.title)} {faults}</summary>"
        f'<div class="pair"><div>{text}{files.render(passage.files)}</div>'
        f"<div>{wrong}{rest if right else ''}</div></div></details>"
    )


def _note(note: Note) -> str:
    quotes = "".join(f" <q>{escaped(quote)}</q>" for quote in note.quotes)
    text, reason = escaped(note.text), escaped(note.reason)
    return f"<p>{badge(note.tone, note.word)} {text}<small>{reason}{quotes}</small></p>"
