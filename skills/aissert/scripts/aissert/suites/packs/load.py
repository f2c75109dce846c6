"""Reads and validates pack.yaml and cases.jsonl."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json_lines
from .limits import Limit, load_limits
from .pack import (
    CASES_FILE,
    CHOICE,
    GATES_FILE,
    NO,
    NOUL,
    PACK_FILE,
    SCORE,
    YES,
    Case,
    Pack,
    Question,
)
from .strict import refuse_unknown_keys, yaml_fields

_SPEC = 0
_UNKNOWN = "unknown"
_MOST_LEVELS = 10
_MOST_ERRORS = 30
_SNAKE_CASE = re.compile(r"[a-z0-9]+(_[a-z0-9]+)*")
_DATA_SUFFIXES = re.compile(r"(ya?ml|json|toml)(\.txt|\.ya?ml)?|txt|")
_YAML_BOOLEANS = {"yes": YES, "on": YES, "no": NO, "off": NO}  # as YAML 1.1 reads such a key


def load(
    path: Path, diagnostics: Diagnostics, gated: bool = True
) -> tuple[Pack, tuple[Limit, ...]]:
    """The pack at `path`, its folder or its pack.yaml, and its gates. Raises every error found."""
    file = path if path.is_file() else path / PACK_FILE
    if file.suffix.lower() not in (".yaml", ".yml"):
        raise AissertError(f"{shown(file)}: is not a pack. Give the folder that holds {PACK_FILE}.")
    with yaml_fields(file, diagnostics) as fields:
        if not fields.data:
            raise AissertError(f"{shown(file)}: holds no pack. Give a pack's folder, or mend it.")
        pack, state = _read_head(fields, file.parent)
    raise_errors(diagnostics)  # the other files are read against this one
    _name_unread_files(file, diagnostics, gated)
    limits: tuple[Limit, ...] = ()
    with collecting(diagnostics.errors):
        limits = load_limits(pack, diagnostics) if gated else ()
    with collecting(diagnostics.errors):
        pack = replace(pack, cases=_read_cases(pack, state, diagnostics))
    raise_errors(diagnostics)
    return pack, limits


def _name_unread_files(file: Path, diagnostics: Diagnostics, gated: bool) -> None:
    """A file whose name is nearly that of the gates would leave the pack with none."""
    gates = file.with_name(GATES_FILE)
    for other in sorted(file.parent.iterdir()):
        stem, _, suffixes = other.name.lower().partition(".")
        is_near = difflib.get_close_matches(stem, ("gates", "gating"), 1, 0.75)
        if is_near and _DATA_SUFFIXES.fullmatch(suffixes) and other.is_file():
            if not gates.exists():
                said = diagnostics.errors if gated else diagnostics.warnings
                said.append(f"{shown(other)}: is not read. Name it {GATES_FILE}.")
            elif not other.samefile(gates):
                diagnostics.warnings.append(f"{shown(other)}: is not read. Only {GATES_FILE} is.")


def raise_errors(diagnostics: Diagnostics) -> None:
    """Raise the first errors only, since one slip may repeat on each of a thousand lines."""
    if (rest := len(diagnostics.errors) - _MOST_ERRORS) > 0:
        raise AissertError(
            *diagnostics.errors[:_MOST_ERRORS], f"And {rest:,} more. Mend these first."
        )
    diagnostics.raise_errors()


def _read_head(fields: Fields, folder: Path) -> tuple[Pack, tuple[str, ...]]:
    if (spec := fields.integer("spec", 0, True)) not in (_SPEC, None):
        fields.fail("spec", f"is {spec}, and only spec {_SPEC} can be read. Write {_SPEC}.")
    name, version = fields.text("id", True), fields.text("version", True)
    for key in ("license", "description"):
        if not fields.text(key).strip():
            fields.warn(key, "is missing, and the pack format asks for it. Add it.")
    state = fields.object("state", True)
    state.text("description")
    names = _names(state, "fields")
    refuse_unknown_keys(state)
    asked, floors = fields.object("questions", True), fields.object("thresholds")
    if fields.data.get("questions") == {}:
        fields.fail("questions", "is empty. Add at least one.")
    _warn_of_names(asked, "", list(asked.data))
    questions = {key: _read_question(key, asked.object(key, True), floors) for key in asked.data}
    pack = Pack(folder, name, version, fields.text("tested") or None, questions, ())
    refuse_unknown_keys(floors)
    refuse_unknown_keys(fields)
    return pack, names


def _read_question(name: str, fields: Fields, thresholds: Fields) -> Question:
    kind = fields.choice("type", (NOUL, CHOICE, SCORE), True)
    instructions, floors = fields.text("instructions", True), thresholds.object(name)
    if not kind:
        return Question(name, kind, instructions, {}, {})
    if kind == NOUL:
        labels = {YES: "Yes.", NO: "No."}
        floors.data = {_YAML_BOOLEANS.get(k.lower(), k): v for k, v in floors.data.items()}
    else:
        labels = _read_options(fields) if kind == CHOICE else _read_levels(fields)
        key = "options" if kind == CHOICE else "levels"
        if labels and (_UNKNOWN not in labels or len(labels) < 2):
            fields.fail(key, f'needs "{_UNKNOWN}" and another label, since a model must answer.')
    given = {label: floors.ratio(label) for label in labels}
    refuse_unknown_keys(fields)
    if labels:
        refuse_unknown_keys(floors)
    kept = {label: float(floor) for label, floor in given.items() if floor is not None}
    return Question(name, kind, instructions, labels, kept)


def _read_options(fields: Fields) -> dict[str, str]:
    options = fields.object("options", True)
    if fields.data.get("options") == {}:
        fields.fail("options", 'is empty. Add lines of "label: its meaning".')
    _warn_of_names(fields, "options", list(options.data))
    return {label: options.text(label, True) for label in options.data}


def _read_levels(fields: Fields) -> dict[str, str]:
    levels, meanings = _names(fields, "levels"), fields.object("level_descriptions")
    if len(levels) > _MOST_LEVELS:
        fields.fail("levels", f"has {len(levels)} levels. Keep at most {_MOST_LEVELS}.")
    labels = {level: meanings.text(level) or level for level in levels}
    if levels:
        refuse_unknown_keys(meanings)
    return labels


def _names(fields: Fields, key: str) -> tuple[str, ...]:
    if fields.data.get(key) in (None, []):
        fields.fail(key, "is missing or empty. Add a list of names, such as [first, second].")
    names = fields.texts(key)
    for name in sorted({name for name in names if names.count(name) > 1}):
        fields.fail(key, f'has "{name}" twice. Keep one.')
    _warn_of_names(fields, key, names)
    return names


def _warn_of_names(fields: Fields, key: str, names: Sequence[str]) -> None:
    if odd := [f'"{name}"' for name in names if not _SNAKE_CASE.fullmatch(name)]:
        fields.warn(key, f"the pack format asks for snake_case. Rename {', '.join(odd)}.")


def _read_cases(pack: Pack, state: Sequence[str], diagnostics: Diagnostics) -> tuple[Case, ...]:
    path, known = pack.folder / CASES_FILE, len(diagnostics.errors)
    cases: dict[str, Case] = {}
    for place, value in read_json_lines(path, diagnostics.errors):
        fields = Fields(value, place, diagnostics)
        case = Case(
            fields.text("id", True),
            _read_state(fields, state),
            _read_expect(fields, pack.questions),
        )
        refuse_unknown_keys(fields)
        if case.id and cases.setdefault(case.id, case) is not case:
            fields.fail("id", f'"{case.id}" is given twice. Give each case its own.')
    if not cases and len(diagnostics.errors) == known:
        raise AissertError(f"{shown(path)}: holds no case. Add one JSON object to a line.")
    return tuple(cases.values())


def _read_state(case: Fields, names: Sequence[str]) -> dict[str, object]:
    state = case.object("state", True)
    if isinstance(case.data.get("state"), dict) and set(state.data) != set(names):
        given = ", ".join(state.data) or "no field"
        case.fail("state", f"has {given}. Give exactly {PACK_FILE}'s: {', '.join(names)}.")
    plain: dict[str, object] = json.loads(json.dumps(state.data, default=float))
    return plain


def _read_expect(case: Fields, questions: Mapping[str, Question]) -> dict[str, str]:
    expect, labels = case.object("expect", True), {}
    for name, question in questions.items():
        if question.type == NOUL:
            labels[name] = YES if expect.flag(name, required=True) else NO
        else:
            labels[name] = expect.choice(name, tuple(question.labels), True)
    refuse_unknown_keys(expect)
    return labels
