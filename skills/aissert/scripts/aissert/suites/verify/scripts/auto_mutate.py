"""Derives mutations from a good output, to find what no invariant protects."""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from ....checks.paths import Found
from ....checks.subject import Subject
from ....checks.tracing import figures
from ....checks.values import identity, is_number
from .edits import Edit, apply_edit
from .mutants import GoodOutput

MOST_MUTANTS = 100  # of one output, by default
_INDEX = re.compile(r"\[\d+\]")
_TOO_LARGE_FOR_ONE = 2**52  # a float that large is the same after adding 1


@dataclass(frozen=True)
class MutationTally:
    """How the mutants of one kind, in one field, fared."""

    case: str
    field: str
    kind: str
    tried: int
    caught: int


@dataclass(frozen=True)
class _Mutant:
    field: str
    kind: str
    make: Callable[[], str]


def auto_mutate(good: GoodOutput, most: int, seed: int) -> Iterator[MutationTally]:
    """Tries `most` mutants or fewer, taking one of each field and kind before a second of any."""
    content = Subject(good.text).content
    is_json = not isinstance(content, str)
    groups: dict[tuple[str, str], list[_Mutant]] = defaultdict(list)
    for mutant in (
        _of_json(good.text, Found((), content)) if is_json else _of_text(good.text, good.name)
    ):
        groups[mutant.field, mutant.kind].append(mutant)
    dice = random.Random(seed)
    piles = [dice.sample(group, len(group)) for group in groups.values()]
    dice.shuffle(piles)
    picked = [mutant for layer in zip_longest(*piles) for mutant in layer if mutant][:most]
    checks = good.json_invariants if is_json else good.invariants
    tried = Counter((mutant.field, mutant.kind) for mutant in picked)
    caught = Counter((m.field, m.kind) for m in picked if good.first_to_fail(m.make(), checks))
    case = " ".join(filter(None, (good.run.case.id, good.name)))
    yield from (MutationTally(case, *key, tried[key], caught[key]) for key in groups if tried[key])


def _of_json(text: str, root: Found) -> Iterator[_Mutant]:
    nodes = [root, *root.descendants()]
    texts = Counter(node.value for node in nodes if isinstance(node.value, str))
    for node in nodes:
        for kind, edit in _edits(node, texts):
            field = _INDEX.sub("[*]", node.name)
            yield _Mutant(field, kind, partial(apply_edit, edit, text, "the output"))


def _edits(node: Found, texts: Counter[str]) -> Iterator[tuple[str, Edit]]:
    value = node.value
    if node.place and isinstance(node.place[-1], str):
        yield "dropped", Edit("delete", node.name)
    if isinstance(value, bool):
        yield "flipped", Edit("set", node.name, not value)
    elif is_number(value):
        yield "nudged", Edit("add", node.name, 1 if abs(value) < _TOO_LARGE_FOR_ONE else value)
    elif isinstance(value, str):
        kind = "reference broken" if texts[value] > 1 else "altered"
        yield kind, Edit("set", node.name, value + "-x")
    elif isinstance(value, list):
        rows = node.children()
        for row, below in zip(rows, rows[1:]):
            if identity(row.value) != identity(below.value):
                yield "rows swapped", Edit("swap", row.name, below.name)
        yield from (("row dropped", Edit("delete", row.name)) for row in rows)


def _of_text(text: str, name: str) -> Iterator[_Mutant]:
    line, counted_to = 1, 0
    for figure in figures(text, name.lower().endswith(".csv")):
        line += text.count("\n", counted_to, figure.start())
        counted_to = figure.start()
        last_digit = figure.end("date" if figure["date"] else "number") - 1
        yield _Mutant(f"line {line}", "nudged", partial(_nudged, text, last_digit))


def _nudged(text: str, at: int) -> str:
    digit = int(text[at])
    return f"{text[:at]}{digit - 1 if digit == 9 else digit + 1}{text[at + 1 :]}"
