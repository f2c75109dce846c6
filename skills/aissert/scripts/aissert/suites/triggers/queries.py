"""Reads a trigger set, in any of the usual spellings, or the queries in a skill's own cases."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...core.skill import Skill
from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics, Fields
from ...formats.records import INPUTS, Document, Record
from ...grading.metrics import TRIGGER
from ...grading.replies import brief
from ..agent_config import parse_agent_config
from ..cases.find import case_source, case_sources, suite_at
from ..cases.names import Names, slug
from ..cases.owners import SkillNames, gives_way, owner_of, skill_around, stale_name, take_label
from ..cases.promptfoo_files import LinkedFiles
from ..cases.records import has_checks
from ..cases.settings import SkillSettings, settings_for
from ..cases.source import NO_COLUMNS, read_source
from ..skill_files import load_skill
from ..skill_search import find_installed


@dataclass(frozen=True)
class Query:
    id: str
    text: str
    should_trigger: bool
    agent_config: AgentConfig


@dataclass(frozen=True)
class TriggerSet:
    """Paths start at `folder`. All queries share `agent_config`. `rivals` are loaded as well.

    `model` is the one that aissert.json pins, for a skill's own cases.
    """

    file: Path
    folder: Path
    skill: Skill
    rivals: tuple[Skill, ...]
    agent_config: AgentConfig
    queries: tuple[Query, ...]
    thresholds: dict[str, Fraction]
    warnings: tuple[str, ...]
    model: str = ""


@dataclass(frozen=True)
class _Case:
    """A query as its file has it. One that `is_for_eval` too may have no label.

    `id` is what a run stores it under, and `name` what its author calls it.
    """

    id: str
    name: str
    text: str
    label: bool | None
    place: str
    is_for_eval: bool
    agent_config: AgentConfig


def load_triggers(
    name: str, file: Path | None, rival_names: Sequence[str], project: Path = Path()
) -> TriggerSet:
    """Each name is a path from `project`, or that of an installed skill.

    With no `file`, the queries are the skill's own cases; `name` may then be their file.
    """
    home, file = _places(_find(name, project), file)
    skill, diagnostics = _skill(home, file), Diagnostics()
    home = skill.entry.parent
    is_own = file.resolve() in (source.resolve() for source in case_sources(home))
    settings = settings_for(home, diagnostics) if is_own else SkillSettings()
    plain = _plain_list(file)
    document = plain or Document([])
    head = Fields(dict(document.head.rest), shown(file), diagnostics)
    # An evals.json names its files from the skill's root.
    in_evals = Path(os.path.abspath(file)).parent.name == "evals"
    folder = Path(os.path.normpath(file.parent / "..")) if in_evals else file.parent
    shared = parse_agent_config(head, settings.defaults.agent_config, folder)
    gates = head.object("gates")
    given = {name: gates.ratio(spec.gate_key) for name, spec in TRIGGER.items()}
    listed = [
        os.path.abspath(folder / n) if (folder / n).exists() else n for n in head.texts("rivals")
    ]
    named = head.text("skill_name").strip()
    head.text("description")
    for part in (head, gates):
        part.warn_of_unknown_keys()
    rivals = _rivals(skill, (*listed, *rival_names), file, project, diagnostics)
    if plain:
        names = _names(skill, named, document, file, diagnostics)
        cases = list(_of_file(document, names, shared, folder, diagnostics))
    else:
        cases = list(_of_checks(file, home, shared, diagnostics))
    queries = tuple(_queries(cases, skill, file, diagnostics))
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
    warnings, from_config = tuple(diagnostics.warnings), settings.defaults.agent_config
    if settings.file and (from_config.setup or from_config.mcp):
        folder = settings.file.parent
    return TriggerSet(
        file, folder, skill, rivals, shared, queries, thresholds, warnings, settings.model
    )


def _find(name: str, project: Path) -> Path:
    given = project / os.path.expanduser(name)
    if not (path := given if name and given.exists() else find_installed(name, project)):
        raise AissertError(
            f'"{name}" is neither a path nor an installed skill. Give the skill\'s folder.'
        )
    return path


def _places(given: Path, file: Path | None) -> tuple[Path, Path]:
    """The skill and its queries."""
    if file:
        return given, file
    folder = given.parent if given.name == "SKILL.md" else given
    is_skill = (folder / "SKILL.md").is_file()
    skill, file = (folder, case_source(folder)) if is_skill else (owner_of(given, ""), given)
    if not (skill and file):
        cause = (
            "has no evals/evals.json and no `claude plugin eval` case" if skill else "is no skill"
        )
        raise AissertError(f"{shown(given)}: {cause}. Give the skill's folder, and --queries FILE.")
    return skill, file


def _plain_list(file: Path) -> Document | None:
    """The file, if each of its cases holds its own query and label."""
    if suite_at(file):
        return None
    document = LinkedFiles(file).document(file, NO_COLUMNS)
    has_variables = any(isinstance(case, dict) and "vars" in case for _, case in document.cases)
    return None if has_variables or document.head.has("prompts", "providers") else document


def _skill(path: Path, queries: Path) -> Skill:
    """The copy that a host gets holds neither the queries nor their labels."""
    return load_skill(path, "", [queries], is_listed=True)


def _rivals(
    skill: Skill, names: Sequence[str], file: Path, project: Path, diagnostics: Diagnostics
) -> tuple[Skill, ...]:
    rivals = {skill.label: skill}
    for rival in (_skill(_find(name, project), file) for name in names):
        if rivals.setdefault(rival.label, rival).entry != rival.entry:
            diagnostics.errors.append(
                f'{shown(rival.entry)}: another skill is named "{rival.label}" too, so a pick '
                "could not be told apart. Leave this rival out."
            )
    return tuple(rivals.values())[1:]


def _names(
    skill: Skill, named: str, document: Document, file: Path, diagnostics: Diagnostics
) -> SkillNames:
    home = skill.entry.parent
    names = SkillNames(skill.name, (home.name,), skill.plugin or "")
    records = [Record(case if isinstance(case, dict) else {}) for _, case in document.cases]
    stale = stale_name(names, named, records, home)
    if stale and home == (owner_of(file, named) if named else skill_around(file)):
        diagnostics.warnings.append(gives_way(shown(file), stale, names))
        return names.also(stale)
    return names


def _of_file(
    document: Document,
    names: SkillNames,
    shared: AgentConfig,
    folder: Path,
    diagnostics: Diagnostics,
) -> Iterator[_Case]:
    for number, (place, value) in enumerate(document.cases, 1):
        with collecting(diagnostics.errors):
            record = Record(value if isinstance(value, dict) else {}, place)
            text = record.take("query", *INPUTS)
            label, is_for_eval = take_label(record, names), has_checks(record)
            if not isinstance(text, str):
                if label is None and (isinstance(text, list) or record.has("turns", "scenario")):
                    diagnostics.warnings.append(f"{place}: is a conversation, and left to `eval`.")
                    continue
                raise AissertError(f'{place}: has no "query" or "prompt". Add one, as a string.')
            if label is None and not is_for_eval:
                raise AissertError(f"{place}: should_trigger: is missing. Write true or false.")
            # `eval` runs a case without a file that it cannot find, and so does this.
            notes = Diagnostics(errors=diagnostics.warnings) if is_for_eval else diagnostics
            own = Fields({} if document.is_table else value, place, notes)
            agent_config = parse_agent_config(own, shared, folder)
            given = record.take("id", "eval_id")
            name = f"q{number}" if given in (None, "") else str(given)
            yield _Case(f"q{number}", name, text.strip(), label, place, is_for_eval, agent_config)


def _of_checks(
    path: Path, skill: Path, shared: AgentConfig, diagnostics: Diagnostics
) -> Iterator[_Case]:
    """The cases of `claude plugin eval` or promptfoo, whose labels are among their checks."""
    ids = Names()
    for draft in read_source(path, diagnostics, skill=skill).drafts:
        own = Fields(draft.settings, draft.place, diagnostics)
        files = {**shared.files, **draft.files}
        agent_config = parse_agent_config(own, replace(shared, files=files), None)
        id_ = ids.take(f"q-{slug(draft.id or draft.snapshot)}")
        yield _Case(
            id_, draft.id or id_, draft.snapshot, draft.fires, draft.place, True, agent_config
        )


def _queries(
    cases: Sequence[_Case], skill: Skill, file: Path, diagnostics: Diagnostics
) -> Iterator[Query]:
    """A case with no label is left out, unless there would then be none that should fire."""
    invokes = re.compile(rf"(\A\s*/|\$)([\w-]+:)?{re.escape(skill.name)}(?![\w-])")
    are_needed = not any(case.label and not invokes.search(case.text) for case in cases)
    labels, unlabelled = dict[str, bool](), []
    for case in cases:
        place, wanted = case.place, case.label is not False
        if call := invokes.search(case.text):
            cause = f'{place}: "{call[0].strip()}" invokes the skill, so the model has no choice'
            if case.is_for_eval:
                diagnostics.warnings.append(f"{cause} to make. The case is left to `eval`.")
            else:
                mend = "Remove the query, or word it as a plain request."
                diagnostics.errors.append(f"{cause} to make. {mend}")
            continue
        if case.label is None:
            unlabelled.append(case.name)
            if not are_needed:
                continue
        if labels.setdefault(case.text, wanted) != wanted:
            diagnostics.errors.append(f"{place}: repeats a query, with the other label. Keep one.")
        yield Query(case.id, case.text, wanted, case.agent_config)
    if unlabelled:
        fate = "are taken as ones that should" if are_needed else "are left to `eval`"
        diagnostics.warnings.append(
            f"{shown(file)}: these cases do not say whether the skill should fire, and {fate}: "
            f"{brief(unlabelled)}."
        )
