"""An item as the HTML report shows it: facts by iteration, and each output marked in place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.report import CaseResult, Note, Panel, Passage
from ...core.request import EXTRACTOR
from ...grading.grader import listings
from ...grading.metrics import RATES
from ...grading.scores import ScoredTrial, made_files
from ...grading.trial import Trial
from ...grading.verdicts import Verdict
from ...report.numbers import figure
from ..transcript import steps_of
from .findings import label


def item_panel(case: CaseResult, outputs: Sequence[ScoredTrial]) -> Panel:
    notes = [[_note(n, v) for n in listings() for v in output.verdicts(n)] for output in outputs]
    known = [name for name in RATES if case.details.get(name) is not None]
    return Panel(
        case=case,
        summary=", ".join(f"{name} {figure(case.details[name])}" for name in known),
        input=outputs[0].trial.item.snapshot,
        # Each output makes its own claims, so those have no row.
        grid=tuple(zip(*([note for note in some if note.marks is None] for some in notes))),
        passages=tuple(_passage(output.trial, some) for output, some in zip(outputs, notes)),
    )


def side_by_side(by_model: Mapping[str, Sequence[Panel]]) -> tuple[Panel, ...]:
    """One panel for each item, with every model's outputs. It fails if one of theirs does."""
    items: dict[str, dict[str, Panel]] = {}
    for model, panels in by_model.items():
        for panel in panels:
            items.setdefault(panel.case.id, {})[model] = panel
    return tuple(map(_joined, items.values()))


def _joined(panels: Mapping[str, Panel]) -> Panel:
    rows = (
        [tuple(replace(note, text=f"{model}: {note.text}") for note in row) for row in panel.grid]
        for model, panel in panels.items()
    )
    return replace(
        min(panels.values(), key=lambda panel: panel.case.status == "pass"),
        summary="; ".join(f"{model}: {panel.summary}" for model, panel in panels.items()),
        grid=tuple(row for alike in zip(*rows) for row in alike),
        passages=tuple(
            replace(passage, title=f"{model}: {passage.title}")
            for model, panel in panels.items()
            for passage in panel.passages
        ),
    )


def _passage(trial: Trial, notes: Sequence[Note]) -> Passage:
    title, extracted = f"Output #{trial.iteration}", bool(trial.asked(EXTRACTOR))
    return Passage(title, trial.output, tuple(notes), extracted, steps_of(trial), made_files(trial))


def _note(rate: str, verdict: Verdict) -> Note:
    listing, quotes = listings()[rate], (verdict.quotes, verdict.output_quotes)
    text = ("Required: " if verdict.required else listing.prefix) + label(rate, verdict)
    if verdict.flaw:
        return Note("doubt", "unverified", text, verdict.flaw, *quotes)
    counts = verdict.counted or verdict.contradicted
    tone = "bad" if counts and verdict.yes == RATES[rate].is_ceiling else "good"
    word = "contradicted" if verdict.contradicted else listing.words[not verdict.yes]
    remarks = (
        verdict.reason,
        "(Judged as an absence.)" if verdict.absence else "",
        "" if counts else "(Advice, which is not counted unless it is contradicted.)",
        f"(Source: {', '.join(dict.fromkeys(verdict.sources))}.)" if verdict.sources else "",
    )
    return Note(tone, word, text, " ".join(filter(None, remarks)), *quotes)
