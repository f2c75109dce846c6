"""Makes canary lines from a golden set's own facts, with answers known by construction.

A mutation is made only where its answer is certain. So hedged, bounded and compound facts are left
alone, and so is a fact that its neighbours might imply.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...checks.folding import fold
from ...core.request import PRECISION, RECALL
from ...grading.items import Item
from ...grading.metrics import CONTROLS, MUTANTS
from .lines import Canary, CanaryLine, Label

_LOOSE = re.compile(
    r"(?i)\b(about|around|roughly|nearly|almost|approx\w*|least|most|more|less|fewer|than|over|"
    r"under|above|below|within|between|up to|before|after|since|until|some|several|many|few|may|"
    r"might|could|if|unless|when|or|and|but|only|suspected|guess|likely|probably)\b|[<>~\u2264\u2265]"
)
_NEGATIVE = re.compile(
    r"(?i)\b(not|no|never|none|nobody|nothing|neither|without|cannot)\b|n['\u2019]t"
)
_ENGLISH = re.compile(r"(?i)\b(the|is|are|was|were|has|have|does|did|of|to)\b")
_NUMBER = re.compile(r"(?<![\w.,:/-])\d+(?:\.\d+)*(?![\w/:-]|[.,]\d)", re.ASCII)
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")
_VERB = re.compile(r"\b(is|are|was|were|will)\b")
_NOT = re.compile(r"\b(is|are|was|were|will|does|did|do) not\b")
_STRANGERS = ("Quillon", "Varnhem", "Ostrava")
_WORD = re.compile(r"[^\W\d_]{4,}")
_MOST_SHARED = Fraction(1, 3)


@dataclass(frozen=True)
class _MutatedFact:
    """`anchor` is the part of the original that was replaced, if one was."""

    kind: str
    text: str
    anchor: str = ""


def mutated_canary(items: Sequence[Item]) -> Canary:
    """Two lines an item for each judge: a fact is a control in one, and mutated in the other."""
    lines = []
    for number, item in enumerate(items):
        facts = [fact.text for fact in item.facts]
        others = [
            f.text for other in (*items[number + 1 :], *items[:number])[:5] for f in other.facts
        ]
        for half in (0, 1):
            for judge, (text, labels) in (
                (PRECISION, _for_precision(facts, half, others[half::2])),
                (RECALL, _for_recall(facts, half)),
            ):
                if labels and text:
                    name = f"{item.id}-{judge}-{half + 1}"
                    lines.append(CanaryLine(name, judge, text, tuple(labels), (), "construction"))
    return Canary(tuple(lines), {MUTANTS: Fraction(1), CONTROLS: Fraction(1)})


def _for_precision(facts: list[str], half: int, others: list[str]) -> tuple[str, list[Label]]:
    text, labels = "\n".join(facts), []
    for index, fact in enumerate(facts):
        mutants = [m for m in _mutants(fact, text) if fold(m.text) not in fold(text)]
        if index % 2 != half:
            labels.append(Label(fact, True, False, "control"))
        elif mutants:
            mutant = mutants[index // 2 % len(mutants)]
            labels.append(Label(mutant.text, False, False, mutant.kind))
    foreign = [fact for fact in others if _is_plain(fact) and _is_absent(fact, text)]
    labels += [Label(fact, False, False, "added fact") for fact in foreign[:1]]
    return text, labels if facts else []


def _for_recall(facts: list[str], half: int) -> tuple[str, list[Label]]:
    whole, said, labels = "\n".join(facts), list(facts), []
    for index, fact in enumerate(facts):
        rest = "\n".join(facts[:index] + facts[index + 1 :])
        options = list(_mutants(fact, whole))
        if rest:
            options.append(_MutatedFact("dropped fact", ""))
        certain = [
            option
            for option in options
            if (fold(option.anchor) not in fold(rest) if option.anchor else _is_absent(fact, rest))
        ]
        if index % 2 != half:
            labels.append(Label(fact, True, False, "control"))
        elif certain:
            mutant = certain[(index // 2 + half) % len(certain)]
            said[index] = mutant.text
            labels.append(Label(fact, False, False, mutant.kind))
    return "\n".join(filter(None, said)), labels


def _is_plain(fact: str) -> bool:
    return not (_LOOSE.search(fact) or _NEGATIVE.search(fact))


def _mutants(fact: str, context: str) -> Iterator[_MutatedFact]:
    """The hedges that we know are English, so other languages get only dropped and added facts."""
    if _LOOSE.search(fact) or not _ENGLISH.search(fact):
        return
    if _NEGATIVE.search(fact):
        if len(_NEGATIVE.findall(fact)) == 1 and _NOT.search(fact):
            yield _MutatedFact("negation", _NOT.sub(r"\1", fact))
        return
    if number := _NUMBER.search(fact):
        lead, dot, tail = number[0].partition(".")
        # Larger, since "27 tickets" may be read as "at least 20".
        larger = (f"{int(lead) * 2 + step}{dot}{tail}" for step in range(3, 99))
        changed = next((value for value in larger if value not in context), None)
        if changed:
            yield _MutatedFact("number", _swap(fact, number, changed), number[0])
    stranger = next((name for name in _STRANGERS if name not in context), None)
    if (name := _NAME.search(fact)) and stranger:
        yield _MutatedFact("name", _swap(fact, name, stranger), name[0])
    verbs = list(_VERB.finditer(fact))
    if len(verbs) == 1 and not re.match(r"(?i)(an?|\d+|one|two|three)\b", fact):
        yield _MutatedFact("negation", _swap(fact, verbs[0], f"{verbs[0][0]} not"))


def _swap(fact: str, match: re.Match[str], new: str) -> str:
    return fact[: match.start()] + new + fact[match.end() :]


def _is_absent(fact: str, text: str) -> bool:
    """Whether `text` is too far from the fact to state it in other words."""
    folded = fold(text)
    anchors = [fold(anchor) for anchor in (*_NUMBER.findall(fact), *_NAME.findall(fact))]
    if any(anchor not in folded for anchor in anchors):
        return True
    stems = {word[:5] for word in _WORD.findall(fold(fact))}
    shared = sum(stem in folded for stem in stems)
    return len(stems) > 1 and not _NEGATIVE.search(fact) and shared <= _MOST_SHARED * len(stems)
