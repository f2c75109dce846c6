"""Reads a trigger set, in any of the usual spellings."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...core.skill import Skill
from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics, Fields, describe
from ...formats.records import INPUTS, Columns, Record, read_document
from ...grading.metrics import TRIGGER
from ..agent_config import parse_agent_config
from ..skill_files import load_skill
from ..skill_search import find_installed

_COLUMNS = Columns(mend="")
_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")


@dataclass(frozen=True)
class Query:
    id: str
    text: str
    should_trigger: bool
    agent_config: AgentConfig


@dataclass(frozen=True)
class TriggerSet:
    """Paths start at `folder`. All queries share `agent_config`. `rivals` are loaded as well."""

    file: Path
    folder: Path
    skill: Skill
    rivals: tuple[Skill, ...]
    agent_config: AgentConfig
    queries: tuple[Query, ...]
    thresholds: dict[str, Fraction]
    warnings: tuple[str, ...]


def load_triggers(
    name: str, file: Path, rival_names: Sequence[str], project: Path = Path()
) -> TriggerSet:
    """Each name is a path from `project`, or that of an installed skill."""
    skill, document = _skill(name, file, project), read_document(file, _COLUMNS)
    diagnostics = Diagnostics()
    head = Fields(dict(document.head.rest), shown(file), diagnostics)
    # An evals.json names its files from the skill's root.
    in_evals = Path(os.path.abspath(file)).parent.name == "evals"
    folder = Path(os.path.normpath(file.parent / "..")) if in_evals else file.parent
    shared, gates = parse_agent_config(head, AgentConfig(), folder), head.object("gates")
    given = {name: gates.ratio(spec.gate_key) for name, spec in TRIGGER.items()}
    listed = [
        os.path.abspath(folder / n) if (folder / n).exists() else n for n in head.texts("rivals")
    ]
    for key in ("skill_name", "description"):
        head.text(key)
    for part in (head, gates):
        part.warn_of_unknown_keys()
    rivals, queries = {skill.label: skill}, list[Query]()
    for rival in (_skill(other, file, project) for other in (*listed, *rival_names)):
        if rivals.setdefault(rival.label, rival).entry != rival.entry:
            diagnostics.errors.append(
                f'{shown(rival.entry)}: another skill is named "{rival.label}" too, so a pick '
                "could not be told apart. Leave this rival out."
            )
    for number, (place, value) in enumerate(document.cases, 1):
        with collecting(diagnostics.errors):
            record = Record(value if isinstance(value, dict) else {}, place)
            text, wanted = _text(record, skill), _should_trigger(record, skill)
            own = Fields({} if document.is_table else value, place, diagnostics)
            query = Query(f"q{number}", text, wanted, parse_agent_config(own, shared, folder))
            if any(q.text == text and q.should_trigger != wanted for q in queries):
                raise AissertError(f"{place}: repeats a query, with the other label. Keep one.")
            queries.append(query)
    diagnostics.warnings += document.warnings
    diagnostics.raise_errors()
    if not any(query.should_trigger for query in queries):
        raise AissertError(
            f'{shown(file)}: has no query that should trigger "{skill.label}", so there is '
            'nothing to measure. Add one, as {"query": "...", "should_trigger": true}.'
        )
    if all(query.should_trigger for query in queries):
        diagnostics.warnings.append(
            f"{shown(file)}: every query should trigger, so precision cannot fall below 1. "
            "Add near misses."
        )
    thresholds = {gated: value for gated, value in given.items() if value is not None}
    others, warnings = tuple(rivals.values())[1:], tuple(diagnostics.warnings)
    return TriggerSet(file, folder, skill, others, shared, tuple(queries), thresholds, warnings)


def _skill(name: str, queries: Path, project: Path) -> Skill:
    """The copy that a host gets holds neither the queries nor their labels."""
    given = project / os.path.expanduser(name)
    if not (path := given if name and given.exists() else find_installed(name, project)):
        raise AissertError(
            f'"{name}" is neither a path nor an installed skill. Give the skill\'s folder.'
        )
    return load_skill(path, "", [queries])


def _text(record: Record, skill: Skill) -> str:
    text = record.take("query", *INPUTS)
    if not isinstance(text, str):
        raise AissertError(f'{record.place}: has no "query" or "prompt". Add one, as a string.')
    if call := re.search(rf"(\A\s*/|\$)([\w-]+:)?{re.escape(skill.name)}(?![\w-])", text):
        raise AissertError(
            f'{record.place}: "{call[0].strip()}" invokes the skill, so the model has no choice '
            "to make. Remove the query, or word it as a plain request."
        )
    return text.strip()


def _should_trigger(record: Record, skill: Skill) -> bool:
    label = record.take("should_trigger")
    if label is None and record.has("expected_skill"):
        if not isinstance(named := record.take("expected_skill") or "", str):
            raise AissertError(
                f"{record.place}: expected_skill: is {describe(named)}. Write one name, or null."
            )
        plugin, _, name = named.strip().rpartition(":")
        return name == skill.name and (plugin in ("", skill.plugin) or not skill.plugin)
    if (word := str(label).strip().lower()) not in (*_YES, *_NO):
        found = "is missing" if label is None else f"is {describe(label)}"
        raise AissertError(f"{record.place}: should_trigger: {found}. Write true or false.")
    return word in _YES
