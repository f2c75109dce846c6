"""Maps a test of promptfoo: its variables, and what it takes from the config around it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...core.files import shown
from ...formats.records import ANSWERS, INPUTS, Record
from ...formats.table import fold_name
from .draft import Draft, Unmappable, as_text, quoted
from .owners import SkillNames
from .promptfoo_checks import add_check, as_printed, flattened, is_partial, of_cell, rendered
from .promptfoo_files import LinkedFiles, is_link

_COLUMN = re.compile(r"(?i)__expected\w*")
_TAG = re.compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}")
_FOR_CHECKS = re.compile(r"(?i)expect|answer|reference|truth|gold|ideal|rubric|criteri|correct")
_MOST_COMBINATIONS = 1000


@dataclass(frozen=True)
class PromptfooConfig:
    """What the tests share. `prompts` are the templates' texts, if all of them could be read."""

    files: LinkedFiles
    is_given: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)
    prompts: Sequence[str] = ()
    transform: Any = None


def read_config(head: Record, files: LinkedFiles) -> PromptfooConfig:
    """Takes from `head` all that is followed."""
    if not head.has("prompts", "providers", "targets", "defaultTest", "assertionTemplates"):
        return PromptfooConfig(files, is_given=head.has("tests") and bool(files.read[1:]))
    head.take("assertionTemplates")
    given = head.take("defaultTest") or {}
    try:
        defaults = files.value(given, files.folder)
    except Unmappable as cause:
        where = f"{shown(files.read[0])}: defaultTest: {quoted(given)}"
        raise AissertError(f"{where} {cause}. Correct it, or write it out.") from None
    prompts = list[str]()
    with suppress(Unmappable):
        prompts = [t for p in Record(head.data).take_list("prompts") for t in _prompt(p, files)]
    if prompts and not any(_TAG.sub("", prompt).strip() for prompt in prompts):
        head.take("prompts")
    providers = Record(head.data).take_list("providers") or Record(head.data).take_list("targets")
    transforms = [p.get("transform") if isinstance(p, dict) else None for p in providers]
    transform = transforms[0] if transforms and all(transforms) else None
    defaults = defaults if isinstance(defaults, dict) else {}
    return PromptfooConfig(files, True, defaults, prompts, transform)


def _prompt(given: Any, files: LinkedFiles) -> list[str]:
    """Templates are no answers, and may be the skill's own files, so they are not kept as read."""
    if isinstance(given, dict):
        given = given.get("raw") or given.get("id") or as_text(given)
    text = as_text(given)
    if not (is_link(text) or re.fullmatch(r"[^\s{}]+\.\w{1,5}(?::\w+)?", text)):
        return [text]
    own = LinkedFiles(files.read[0])
    return [own.text(path) for path in own.paths(text, own.folder)]


def is_promptfoo(record: Record) -> bool:
    return record.has("vars") or _is_flat(record)


def _is_flat(record: Record) -> bool:
    return any(map(_COLUMN.fullmatch, record.data))


def take_columns(record: Record, config: PromptfooConfig) -> dict[str, Any]:
    """A row's variables: every column that is not promptfoo's own. Its id and tags stay."""
    if record.has("vars") or not (_is_flat(record) or (record.is_row and config.is_given)):
        return {}
    columns = {key: value for key, value in record.rest.items() if key[:2] != "__"}
    for key in columns:
        if fold_name(key) not in ("id", "tags"):
            del record.rest[key]
    return columns


def drafts_of_test(
    base: Draft,
    record: Record,
    columns: Mapping[str, Any],
    config: PromptfooConfig,
    names: SkillNames,
    folder: Path,
) -> Iterator[Draft]:
    """One for each combination of its variables' values, as promptfoo runs them."""
    shared, files = Record(config.defaults), config.files
    options = Record(_object(shared, "options") | _object(record, "options"))
    listed = shared.take_list("assert")
    listed = [] if options.take("disableDefaultAsserts") is True else listed
    checks = [
        (c, c) for c in flattened([*listed, *record.take_list("assert")], files, folder, base)
    ]
    for column in list(filter(_COLUMN.fullmatch, record.rest)):
        cell = as_text(record.rest.pop(column))
        checks.append((of_cell(cell, base), cell))
    base.fires = _fires([check for check, _ in checks], names) if base.fires is None else base.fires
    transforms = [config.transform, options.take("transform", "postprocess")]
    before, after = (record.take(f"__{key}") or options.take(key) for key in ("prefix", "suffix"))
    hindrance = _hindrance(record, shared, options, len(checks))
    try:
        given = _variables(shared, files, files.folder) | _variables(record, files, folder)
        expands = options.take("disableVarExpansion") is not True
        combinations = _combinations({**given, **columns}, expands, files, folder)
    except Unmappable as cause:
        base.snapshot = base.snapshot or as_text(record.data.get("vars", dict(columns)))
        combinations, hindrance = [{}], f"a variable {cause}"
    base.extras |= {f"defaultTest.{key}": value for key, value in shared.rest.items()}
    base.extras |= {f"options.{key}": value for key, value in options.rest.items()}
    for number, variables in enumerate(combinations, 1):
        draft = deepcopy(base)
        draft.id += f"-{number}" if draft.id and combinations[1:] else ""
        _add_input(draft, variables, config.prompts, [check for check, _ in checks])
        if draft.snapshot:
            draft.snapshot = f"{before or ''}{draft.snapshot}{after or ''}"
        for check, original in checks:
            add_check(draft, check, original, variables, transforms, files, folder)
        if transforms[1] and not (draft.checks or draft.statements):
            draft.answer = ""  # it too is for the transformed output
        if hindrance:
            draft.give_up(hindrance)
        yield draft


def _object(record: Record, name: str) -> dict[str, Any]:
    return record.take(name) or {} if isinstance(record.data.get(name), dict) else {}


def _hindrance(record: Record, shared: Record, options: Record, checks: int) -> str:
    """Why an output that promptfoo passes could fail these checks, if so."""
    own, usual = record.take("threshold", "__threshold"), shared.take("threshold")
    threshold = usual if own is None else own
    if checks > 1 and is_partial(threshold):
        return f"the test passes at a score of {threshold}, with some of its checks unmet"
    if record.take("assertScoringFunction") or shared.take("assertScoringFunction"):
        return "the test is scored by code (assertScoringFunction)"
    return "code makes the test's input (transformVars)" if options.take("transformVars") else ""


def _fires(checks: Sequence[Any], names: SkillNames) -> bool | None:
    for check in (check for check in checks if isinstance(check, dict)):
        wanted = Record(check).take_list("value")
        is_meant = any(isinstance(name, str) and name in names for name in wanted)
        if is_meant and check.get("type") in ("skill-used", "not-skill-used"):
            return bool(check["type"] == "skill-used")
    return None


def _variables(test: Record, files: LinkedFiles, folder: Path) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for given in test.take_list("vars"):
        paths = files.paths(given, folder) if isinstance(given, str) else []
        for found in map(files.data, paths) if paths else [given]:
            if not isinstance(found, dict):
                raise Unmappable("has no name")
            variables |= found
    return variables


def _combinations(
    variables: Mapping[str, Any], expands: bool, files: LinkedFiles, folder: Path
) -> list[dict[str, Any]]:
    """A list of texts, or a glob, gives a value for each member."""
    choices = []
    for value in variables.values():
        is_many = expands and isinstance(value, list) and value and isinstance(value[0], str)
        values = list[Any]()
        for member in value if is_many else [value]:
            values += map(files.text, files.paths(member, folder)) if is_link(member) else [member]
        choices.append(values)
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        raise Unmappable(f"has lists that make over {_MOST_COMBINATIONS} cases")
    return [_with_one_another(dict(zip(variables, values))) for values in product(*choices)]


def _with_one_another(variables: dict[str, Any]) -> dict[str, Any]:
    """A variable may name another. One that is no sound template stays as it is."""
    for name, value in variables.items():
        if isinstance(value, str) and "{" in value:
            with suppress(Unmappable):
                variables[name] = rendered(value, {**variables, name: None})
    return variables


def _add_input(
    draft: Draft, variables: Mapping[str, Any], prompts: Sequence[str], checks: Sequence[Any]
) -> None:
    """The variables that a prompt uses are the input. The skill takes the template's place."""
    given = Record(variables)
    if draft.snapshot:  # from the column that the user named
        draft.extras |= given.rest
        return
    words = {
        fold_name(w) for p in prompts for tag in _TAG.findall(p) for w in re.findall(r"\w+", tag)
    }
    used = [name for name in given.rest if fold_name(name) in words]
    if not used:
        given.take("id"), given.take("tags")
        used = _guessed_inputs(draft, list(given.rest), checks)
    texts = {name: as_printed(given.rest.pop(name)).strip() for name in used}
    lines = (f"{name}: {text}" if len(texts) > 1 else text for name, text in texts.items())
    draft.snapshot = "\n".join(lines)
    if not texts and len(prompts) == 1 and not words:
        draft.snapshot = prompts[0].strip()
    draft.answer = draft.answer or as_text(given.take(*ANSWERS) or "")
    if given.rest:
        draft.notes["variables"] = given.rest


def _guessed_inputs(draft: Draft, names: Sequence[str], checks: Sequence[Any]) -> list[str]:
    """With no prompt to say: all but the answers, and those that a check looks for."""
    listed = [v for c in checks if isinstance(c, dict) for v in Record(c).take_list("value")]
    values = [as_text(value) for value in listed]
    answers, inputs = ({*map(fold_name, known)} for known in (ANSWERS, INPUTS))
    sought = []
    for name in (name for name in names if fold_name(name) not in inputs):
        is_whole = re.compile(rf"\s*\{{\{{\s*{re.escape(name)}\b[^{{}}]*\}}\}}\s*").fullmatch
        is_named = re.compile(rf"(?:\{{\{{\s*|vars\W+){re.escape(name)}\b").search
        if any(is_whole(v) or (_FOR_CHECKS.search(name) and is_named(v)) for v in values):
            sought.append(name)
    kept = [name for name in names if name not in sought and fold_name(name) not in answers]
    if kept and (doubtful := [name for name in sought if not _FOR_CHECKS.search(name)]):
        draft.problems.append(
            f"a check looks for {', '.join(doubtful)}, which is therefore kept out of the input. "
            'If the skill needs it, give the config whose "prompts" use it.'
        )
    return kept or list(names)
