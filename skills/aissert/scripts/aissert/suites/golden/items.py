"""Reads a golden item, from its file or from a run's copy of it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from ...checks.oracles import is_on_actions, parse_oracles
from ...checks.subject import read_file_name, read_file_names
from ...checks.vocabulary import Check, parse_checks, read_turn
from ...core.workspace import AgentConfig
from ...formats.fields import Fields
from ...grading.items import FINAL, OUTPUTS, SOURCES, Fact, Grounding, Item
from ..agent_config import parse_agent_config
from ..conversations import parse_conversation

_WEIGHT_TOLERANCE = Fraction(1, 10**9)
_EQUAL_WEIGHTS = 'or remove "weights" to count every fact equally'

NO_FILE_NAME = re.compile(r"[/\\\0]|\A\.\.?\Z" + ("|:" if os.name == "nt" else ""))
_NAMED_GROUNDINGS = ("input+reference", "reference")
_SPLITS = ("train", "test")


@dataclass(frozen=True)
class ItemDefaults:
    """What the manifest says for all its items. Only from schema 7 are there turns."""

    agent_config: AgentConfig = field(default_factory=AgentConfig)
    grounding: Grounding = field(default_factory=Grounding)
    output: str = FINAL
    has_turns: bool = True


def parse_grounding(fields: Fields) -> Grounding:
    """A list of sources applies to every item; a name, to those with reference facts."""
    if not isinstance(fields.data.get("grounding"), list):
        name = fields.choice("grounding", _NAMED_GROUNDINGS)
        return Grounding(tuple(name.split("+"))) if name else Grounding()
    given, wanted = fields.texts("grounding"), f"List any of {', '.join(SOURCES)}."
    if not fields.data["grounding"]:
        fields.fail("grounding", f"is empty, so no claim could be supported. {wanted}")
    for name in (name for name in given if name not in SOURCES):
        fields.fail("grounding", f'"{name}" is not a source. {wanted}')
    return Grounding(tuple(name for name in SOURCES if name in given), every_item=True)


def parse_item(fields: Fields, defaults: ItemDefaults, folder: Path | None = None) -> Item:
    source, reference = fields.object("input", True), fields.object("reference")
    source.text("type")
    source.text("key")
    item_id, snapshot = fields.text("id", True), source.text("snapshot", True)
    if NO_FILE_NAME.search(item_id):  # a run's copy of an item is read here too
        fields.fail(
            "id", f'is "{item_id}", which no file can be named. Use letters, digits and hyphens.'
        )
    before = len(fields.diagnostics.errors)
    ids: set[str] = set()
    facts = tuple(_parse_fact(entry, ids, "") for entry in reference.objects("reference_facts"))
    turns, user = parse_conversation(fields)
    most = 1 + (user.max_replies if user else len(turns)) if defaults.has_turns else 0
    item = Item(
        id=item_id,
        snapshot=snapshot,
        facts=facts,
        weights=_parse_weights(fields, facts),
        agent_config=parse_agent_config(fields, defaults.agent_config, folder),
        forbidden=_parse_statements(fields, "forbidden", "fb", ids, most),
        criteria=_parse_statements(fields, "criteria", "cr", ids, most),
        checks=_parse_checks(fields, most),
        oracles=parse_oracles(fields.objects("oracles"), most),
        output_file=read_file_name(fields, "output_file"),
        tags=tuple(dict.fromkeys(fields.texts("tags"))),
        reviewed=fields.flag("reviewed", True),
        answer=reference.text("answer"),
        context=reference.texts("context"),
        grounding=defaults.grounding,
        output=fields.choice("output", OUTPUTS) or defaults.output,
        output_files=read_file_names(fields, "output_files"),
        split=fields.choice("split", _SPLITS),
        turns=turns,
        user=user,
    )
    if item.output_patterns and fields.data.get("output", FINAL) != FINAL and folder:
        fields.fail("output", "has no effect, since files are the output. Remove one of the two.")
    if item.is_empty and fields.data and len(fields.diagnostics.errors) == before:
        cause = "is empty, so the item has nothing to score. Add a fact, a criterion or a check."
        (reference.fail if item.reviewed else reference.warn)("reference_facts", cause)
    fields.has("notes")
    for part in (fields, source, reference):
        part.warn_of_unknown_keys()
    return item


def _parse_fact(entry: Fields, ids: set[str], default_id: str, turns: int = 0) -> Fact:
    """Only a reference fact has no default id, and only it can be required."""
    fact_id = entry.text("id", not default_id) or default_id
    required = not default_id and entry.flag("required")
    fact = Fact(fact_id, entry.text("text", True), required, read_turn(entry, turns))
    if fact.id and fact.id in ids:
        entry.fail("id", f'"{fact.id}" is a duplicate. Give each fact its own id.')
    ids.add(fact.id)
    entry.flag("reviewed")  # where `golden review` has got to
    entry.warn_of_unknown_keys()
    return fact


def _parse_statements(
    fields: Fields, key: str, prefix: str, ids: set[str], turns: int
) -> tuple[Fact, ...]:
    """A list of strings, or of objects with a text."""
    return tuple(
        _parse_fact(
            Fields(
                {"text": value} if isinstance(value, str) else value,
                fields.file,
                fields.diagnostics,
                f"{key}[{index}]",
            ),
            ids,
            f"{prefix}{index + 1}",
            turns,
        )
        for index, value in enumerate(fields.get(key, list, "a list") or [])
    )


def _parse_checks(fields: Fields, turns: int) -> tuple[Check, ...]:
    entries = fields.objects("checks")
    checks = parse_checks(entries, turns)
    for entry, check in zip(entries, checks):
        if check.runs_code:
            entry.fail("type", "runs code, so it cannot be scored offline. Use verify.json.")
        elif is_on_actions(check):
            entry.fail("type", 'checks what the agent did, not its output. Move it to "oracles".')
    return checks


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
