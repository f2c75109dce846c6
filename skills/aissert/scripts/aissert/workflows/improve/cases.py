"""Cases as the loop sees them, and which of them are sealed from the editor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ...checks.folding import fold
from ...checks.quotes import source_of
from ...core.digest import digest
from ...core.errors import AissertError
from ...formats.documents import text_of
from ...grading.items import Item
from ...report.gates import Range

WITHHELD = "[withheld]"
_SHORTEST_TELLING = 8  # characters; a shorter text may be anywhere by chance


@dataclass(frozen=True)
class Case:
    """`given` are the texts that the skill gets, and `expected` those that it is held to."""

    id: str
    given: tuple[str, ...]
    expected: tuple[str, ...] = ()
    is_sealed: bool = False


@dataclass(frozen=True)
class Miss:
    """What a trial got wrong. `key` is the same for the same expectation in every trial."""

    key: str
    rates: tuple[str, ...]  # those that it counts against
    what: str
    reason: str
    is_promise: bool = False  # a required fact or a forbidden claim, which no edit may cost


@dataclass(frozen=True)
class Sample:
    """One trial."""

    rates: Mapping[str, Range]
    misses: Sequence[Miss] = ()
    output: str = ""
    spent: Mapping[str, float | None] = field(default_factory=dict)


Samples = Mapping[str, Sequence[Sample]]  # by case


def by_lot(name: str) -> bool:
    """Seals about a third. It goes by the name alone, so that new cases move no old one."""
    return int(digest(name), 16) % 3 == 0


def cases_of(items: Sequence[Item]) -> list[Case]:
    has_split = any(item.split for item in items)
    return [
        Case(
            item.id,
            tuple(_given(item)),
            (*(fact.text for fact in item.judged), *item.context, *filter(None, [item.answer])),
            item.split == "test" if has_split else by_lot(item.id),
        )
        for item in items
    ]


def _given(item: Item) -> Iterator[str]:
    yield from (item.snapshot, *item.turns)
    yield from (fact.text for fact in (item.user.knows if item.user else ()))
    for name, data in item.agent_config.files.items():
        with suppress(AissertError):  # it has no text
            yield text_of(data, name)


class Seal:
    """Takes the sealed cases' texts out of what a model is shown.

    What an open case has too is no secret. If the skill `is_source` of the facts, it may hold them.
    """

    def __init__(self, cases: Sequence[Case], is_source: bool = False) -> None:
        open_texts = {t for c in cases if not c.is_sealed for t in (*c.given, *c.expected)}
        known = fold(" ".join(sorted(open_texts)))
        self._texts = {
            line
            for case in cases
            if case.is_sealed
            for text in (*case.given, *(() if is_source else case.expected))
            if text not in open_texts
            for line in (text, *text.splitlines())
            if len(line.strip()) >= _SHORTEST_TELLING and fold(line) not in known
        }

    def without(self, text: str) -> str:
        source = source_of(text)
        spans = sorted(span for secret in self._texts for span in source.spans(secret))
        parts, end = [], 0
        for start, stop in spans:
            parts += [text[end:start], WITHHELD] if start >= end else []
            end = max(end, stop)
        return "".join((*parts, text[end:]))

    def files(self, texts: Mapping[str, str]) -> dict[str, str]:
        """A file that holds a sealed text may hold its answer too, so all of it is left out."""
        shown = {name: self.without(text) for name, text in texts.items()}
        return {n: text for n, text in shown.items() if text == texts[n] or n == "SKILL.md"}
