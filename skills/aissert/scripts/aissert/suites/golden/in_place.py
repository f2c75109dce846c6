"""A skill's own cases as the items of a set, with no import. Nothing is written."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from ...core.digest import digest
from ...core.errors import AissertError
from ...core.files import outermost, shown
from ...formats.fields import Diagnostics, Fields
from ...formats.records import SUFFIXES
from ...formats.table import fold_name
from ...formats.text import files_in
from ...grading.grader import GRADERS, rates_of
from ...grading.items import Item
from ...grading.metrics import CRITERIA, RATES
from ..cases.draft import CRITERION, Draft, as_text, quoted
from ..cases.find import EVALS, EVALS_FILE, case_source, case_sources, evals_folder, suite_at
from ..cases.names import slug
from ..cases.owners import is_skill
from ..cases.settings import FILE, KEY, SkillSettings, settings_for
from ..cases.source import CaseSource, left_to_trigger, read_source, spare_keys
from .items import ItemDefaults, parse_item

_DEFAULT_GATES = {CRITERIA: Fraction("0.8")}
_FOR_PEOPLE = {
    fold_name(key)
    for key in (
        *("description", "notes", "note", "comment", "comments", "category", "metadata", "title"),
        *("version", "author", "expected_outcome", "plugins", "schema_version", "rivals", "gates"),
    )
}
_LONGEST_NAME, _WORDS_OF_A_PROMPT, _DIGITS = 43, 4, 6


@dataclass(frozen=True)
class OwnCases:
    """`place` loads them again, `cases` is what was read, and `sources` all that holds answers."""

    place: Path
    cases: Path
    sources: tuple[Path, ...]
    skill: str
    skill_folder: Path | None
    settings: SkillSettings
    items: tuple[Item, ...]
    thresholds: dict[str, Fraction]


def is_skill_or_cases(path: Path) -> bool:
    return path.is_file() or is_skill(path) or _cases_in(path) is not None


def _cases_in(folder: Path) -> Path | None:
    """Of a folder that is no skill's: evals/, a case, or the folder that holds evals/."""
    evals = evals_folder(folder)
    for file in (folder / EVALS_FILE, evals / EVALS_FILE):
        if file.is_file():
            return file
    is_near = evals.is_dir() or EVALS in folder.resolve().parts[-3:]
    is_named = evals_folder(folder.resolve().parent) == folder.resolve()
    return folder if (is_near or is_named) and suite_at(folder) else None


def read_in_place(path: Path, diagnostics: Diagnostics, hint: str = "") -> OwnCases:
    """`path` is a skill's folder, its SKILL.md, or its cases. `hint` helps if it has none."""
    folder = path.parent if path.name == "SKILL.md" else path
    skill = folder if is_skill(folder) else None
    cases = case_source(skill) if skill else path if path.is_file() else _cases_in(path)
    if cases is None:
        raise AissertError(_no_cases(folder) + hint)
    source = read_source(cases, diagnostics, skill=skill)
    if not source.drafts:
        raise AissertError(_no_cases(folder) + hint, *diagnostics.warnings)
    skill = source.skill_folder
    settings = settings_for(skill, diagnostics) if skill else SkillSettings()
    others = [p for p in case_sources(skill) if p.resolve() != cases.resolve()] if skill else []
    diagnostics.warnings += _unread(others, skill) if skill == folder else ()
    items = _items(source, settings, diagnostics)
    return OwnCases(
        place=folder,
        cases=cases,
        sources=outermost(*map(_with_its_folder, (*source.files, *others))),
        skill=source.skill or "unknown",
        skill_folder=skill,
        settings=settings,
        items=items,
        thresholds=_thresholds(items, settings, diagnostics),
    )


def _no_cases(skill: Path) -> str:
    near = files_in(skill / EVALS, SUFFIXES) if (skill / EVALS).is_dir() else []
    mend = f"Write {EVALS}/{EVALS_FILE} there, or give a file of cases or a golden set."
    others = f" Did you mean {' or '.join(map(shown, near))}?" if near else ""
    lack = f"has no {EVALS}/{EVALS_FILE} and no `claude plugin eval` case"
    return f"{shown(skill)}: {lack}. {mend}{others}"


def _unread(others: Sequence[Path], skill: Path | None) -> Iterator[str]:
    for other in others:
        with suppress(AissertError):
            if not read_source(other, Diagnostics(), skill=skill).drafts:
                continue
        yield f"{shown(other)}: holds more cases, which this run leaves out. Give it by name."


def _with_its_folder(source: Path) -> Path:
    """What lies beside an evals.json, such as graded outputs, may hold answers too."""
    is_in_evals = source.resolve().parent.name == EVALS and not is_skill(source.parent)
    return source.parent if is_in_evals and source.is_file() else source


def _items(
    source: CaseSource, settings: SkillSettings, diagnostics: Diagnostics
) -> tuple[Item, ...]:
    where, notes = shown(source.path), diagnostics.warnings
    if for_trigger := [draft for draft in source.drafts if draft.is_for_trigger]:
        if not source.for_eval:
            raise AissertError(
                f"{where}: holds nothing for `eval`.", left_to_trigger(source, for_trigger)
            )
        notes.append(left_to_trigger(source, for_trigger))
    items = []
    for draft in _named(source.for_eval, notes):
        notes += (f"{where}: {draft.id}: {text}" for text in _problems(draft, settings))
        is_judged = settings.defaults.grounding.every_item and "left_out" not in draft.notes
        if is_judged or not draft.is_empty:
            items.append(_item(draft, settings.defaults, diagnostics))
        elif "left_out" not in draft.notes:
            notes.append(f"{where}: {draft.id}: has nothing to score, and is left out.")
    spare = [*((k, quoted(v)) for k, v in source.extras.items()), *spare_keys(source.for_eval)]
    notes += (
        f"{where}: {key}: has no meaning here, and is left out: {values}"
        for key, values in spare
        if fold_name(key) not in _FOR_PEOPLE
    )
    if not items:
        lack = f'{where}: no case has anything to score. Give each a list of "expectations".'
        raise AissertError(lack, *notes)
    return tuple(items)


def _problems(draft: Draft, settings: SkillSettings) -> Iterator[str]:
    yield from draft.problems
    granted = {tool.partition("(")[0] for tool in settings.defaults.agent_config.tools}
    if lacking := [tool for tool in draft.wanted_tools if tool.partition("(")[0] not in granted]:
        yield (
            f"allowed_tools: {quoted(lacking)} is not granted. List under "
            f'"{KEY}" in {FILE}, as "tools", those that the skill may use.'
        )
    if draft.context:
        yield "its context is not given to the skill. Put what the skill needs in the prompt."


def _item(draft: Draft, defaults: ItemDefaults, diagnostics: Diagnostics) -> Item:
    has_checks = draft.statements or draft.checks or draft.oracles
    if draft.answer and (draft.is_answer_checked or not has_checks):
        draft.statements.append((CRITERION, draft.answer))
    given = defaults.agent_config
    defaults = replace(defaults, agent_config=replace(given, files={**given.files, **draft.files}))
    keys = {**replace(draft, files={}, answer="").to_json(), "reviewed": True}
    return parse_item(Fields(keys, draft.place, diagnostics), defaults)


def _named(drafts: Sequence[Draft], notes: list[str]) -> Iterator[Draft]:
    """Under ids that come from each case alone, so that no other case moves them."""
    ids = [_id(draft) for draft in drafts]
    counts, taken = Counter(name.casefold() for name in ids), set()
    for draft, name in zip(drafts, ids):
        if counts[name.casefold()] > 1:
            content = as_text({**draft.to_json(), "notes": ""})
            what = "id" if draft.id else "prompt, and no id"
            name = f"{name}-{digest(content)[:_DIGITS]}"
            fate = "is left out as a repeat" if name in taken else f"is called {name}"
            notes.append(
                f"{draft.place}: has another case's {what}, so it {fate}. Give it its own."
            )
        if name not in taken:
            taken.add(name)
            yield replace(draft, id=name)


def _id(draft: Draft) -> str:
    """The author's; else from the input alone, so that its checks may change under it."""
    if name := slug(draft.id):
        is_long = len(name) > _LONGEST_NAME
        return f"{name[:_LONGEST_NAME]}-{digest(draft.id)[:_DIGITS]}" if is_long else name
    words = slug(" ".join(draft.snapshot.lower().split()[:_WORDS_OF_A_PROMPT])) or "case"
    prompt = unicodedata.normalize("NFC", draft.snapshot).split()
    given = digest(prompt, sorted(draft.files), draft.inline_files)
    return f"{words[:_LONGEST_NAME]}-{given[:_DIGITS]}"


def _thresholds(
    items: Sequence[Item], settings: SkillSettings, diagnostics: Diagnostics
) -> dict[str, Fraction]:
    """A gate that is a default, or that a glob gave, applies only if a case can measure it."""
    measured = {name for item in items for name in rates_of(item, GRADERS)}
    idle = [name for name in RATES if name in settings.shared and name not in measured]
    where = shown(settings.file or Path(FILE))
    diagnostics.warnings += (
        f"{where}: {RATES[name].gate_key}: is not gated here, since no case measures it."
        for name in idle
    )
    usual = {name: value for name, value in _DEFAULT_GATES.items() if name in measured}
    return usual | {name: x for name, x in settings.thresholds.items() if name not in idle}
