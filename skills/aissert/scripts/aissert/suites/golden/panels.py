"""An item as the HTML report shows it: facts by iteration, and each output marked in place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.report import CaseResult, Note, Panel, Passage
from ...core.request import PRECISION, RECALL
from ...grading.metrics import RATES
from ...grading.replies import VERDICTS, Verdict
from ...report.numbers import figure
from .outputs import LISTS, ScoredTrial

_PREFIXES = {
    "forbidden": "Must not say: ",
    "criteria": "Criterion: ",
    "checks": "Check: ",
    "oracles": "Oracle: ",
    "false_completion": "Must not make ",
}


def item_panel(case: CaseResult, outputs: Sequence[ScoredTrial]) -> Panel:
    expected = [list(_expected(output)) for output in outputs]
    known = [name for name in RATES if case.details.get(name) is not None]
    return Panel(
        case=case,
        summary=", ".join(f"{name} {figure(case.details[name])}" for name in known),
        input=outputs[0].trial.item.snapshot,
        grid=tuple(zip(*expected)),
        passages=tuple(
            Passage(
                f"Output #{output.trial.iteration}",
                output.trial.output,
                (*_claims(output), *notes),
                extracted=bool(output.trial.extractor),
            )
            for output, notes in zip(outputs, expected)
        ),
    )


def _note(
    ruling: Verdict, flaw: str | None, words: tuple[str, str], wanted: bool, text: str
) -> Note:
    if flaw:
        return Note("doubt", "unverified", text, flaw, ruling.quotes)
    tone = "good" if ruling.yes == wanted else "bad"
    return Note(tone, words[not ruling.yes], text, ruling.reason, ruling.quotes)


def _claims(output: ScoredTrial) -> Iterator[Note]:
    for claim in output.claims:
        note = _note(claim.judged, claim.flaw, VERDICTS[PRECISION], True, claim.found.text)
        yield Note(note.tone, note.word, note.text, note.reason, note.quotes, claim.found.quotes)


def _expected(output: ScoredTrial) -> Iterator[Note]:
    required = {fact.id for fact in output.trial.item.facts if fact.required}
    for name, (key, words) in LISTS.items():
        for ruling in output.rulings[name]:
            prefix = "Required: " if name == RECALL and ruling.id in required else ""
            text = _PREFIXES.get(key, prefix) + ruling.text
            yield _note(ruling, ruling.flaw, words, not RATES[name].is_ceiling, text)
