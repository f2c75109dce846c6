"""A golden item, as its file and a run's copy of it give it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.digest import digest
from ...core.skill import Allowance
from ...formats.fields import Fields

_WEIGHT_TOLERANCE = Fraction(1, 10**9)
_EQUAL_WEIGHTS = 'or remove "weights" to count every fact equally'


@dataclass(frozen=True)
class Fact:
    id: str
    text: str


@dataclass(frozen=True)
class Item:
    id: str
    snapshot: str
    facts: tuple[Fact, ...]
    weights: Mapping[str, Fraction]
    allowance: Allowance

    def to_json(self) -> dict[str, Any]:
        """What is asked and scored. A key at its default is left out, so new keys move no hash."""
        optional = {"weights": dict(self.weights), **allowance_json(self.allowance)}
        return {
            "id": self.id,
            "input": {"snapshot": self.snapshot},
            "reference": {"reference_facts": [{"id": f.id, "text": f.text} for f in self.facts]},
            **{key: value for key, value in optional.items() if value},
        }

    def hash(self, grounding: str) -> str:
        return digest(self.to_json(), grounding)


def allowance_json(allowance: Allowance) -> dict[str, Any]:
    keys = {"tools": allowance.tools, "env": dict(allowance.env), "max_turns": allowance.max_turns}
    return {key: value for key, value in keys.items() if value}


def parse_allowance(fields: Fields, defaults: Allowance) -> Allowance:
    env = fields.object("env")
    return Allowance(
        tools=fields.texts("tools") if fields.has("tools") else defaults.tools,
        env={**defaults.env, **{name: env.text(name) for name in env.data}},
        max_turns=fields.integer("max_turns", 1) or defaults.max_turns,
    )


def parse_item(fields: Fields, defaults: Allowance) -> Item:
    source, reference = fields.object("input", True), fields.object("reference", True)
    source.text("type")
    source.text("key")
    item_id, snapshot = fields.text("id", True), source.text("snapshot", True)
    facts = _parse_facts(reference.objects("reference_facts", True))
    item = Item(
        id=item_id,
        snapshot=snapshot,
        facts=facts,
        weights=_parse_weights(fields, facts),
        allowance=parse_allowance(fields, defaults),
    )
    for part in (fields, source, reference):
        part.warn_of_unknown_keys()
    return item


def _parse_facts(entries: list[Fields]) -> tuple[Fact, ...]:
    facts: list[Fact] = []
    for entry in entries:
        fact = Fact(entry.text("id", True), entry.text("text", True))
        if fact.id and any(fact.id == other.id for other in facts):
            entry.fail("id", f'"{fact.id}" is a duplicate. Give each fact its own id.')
        entry.warn_of_unknown_keys()
        facts.append(fact)
    return tuple(facts)


def _parse_weights(fields: Fields, facts: tuple[Fact, ...]) -> dict[str, Fraction]:
    given = fields.object("weights")
    if not given.data:
        return {}
    read = {key: given.ratio(key, True) for key in given.data}
    weights = {key: weight for key, weight in read.items() if weight is not None}
    ids = [fact.id for fact in facts if fact.id]
    if lacking := [key for key in ids if key not in read]:
        fields.fail("weights", f"lack {', '.join(lacking)}. Weigh every fact, {_EQUAL_WEIGHTS}.")
    if strangers := [key for key in read if key not in ids]:
        fields.fail("weights", f"name {', '.join(strangers)}, which no fact has as id. Fix that.")
    total = sum(weights.values(), Fraction())
    if len(weights) == len(read) and abs(total - 1) > _WEIGHT_TOLERANCE:
        fields.fail("weights", f"add up to {float(total):.12g}, not 1. Fix them, {_EQUAL_WEIGHTS}.")
    return weights
