"""Reads the cases of a verify.json, and checks that all they name is there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ....checks.oracles import is_on_actions
from ....checks.subject import read_file_name, read_file_names
from ....checks.vocabulary import Check, parse_checks
from ....formats.fields import Fields
from ..package import Package
from .cases import (
    INPUT,
    OUTPUT,
    InputMutation,
    Negative,
    OutputMutation,
    ScriptCase,
    maker_of,
    sources_of,
)
from .edits import Edit, parse_edit

_ID = re.compile(r"[^/\s]([^/\n]*[^/\s])?")


def parse_cases(
    entries: Sequence[Fields], folder: Path, packages: Sequence[Package]
) -> tuple[ScriptCase, ...]:
    cases: dict[str, ScriptCase] = {}
    for fields in entries:
        case = _parse_case(fields, folder, packages)
        _need_places(fields, case, folder)
        _need_checks_on(case, fields, "invariants", case.invariants)
        for key, sources in (
            (INPUT, case.inputs.values()),
            ("invariants", sources_of(case.invariants)),
        ):
            for source in sources:
                if key == INPUT or source not in case.outputs:
                    _need_source(fields, key, source, folder, cases)
        if cases.setdefault(case.id, case) is not case:
            fields.fail("id", f'"{case.id}" is a duplicate. Give each case its own id.')
    for fields, case in zip(entries, cases.values()):
        for mutation in (m for m in case.mutations if isinstance(m, InputMutation)):
            if mutation.at not in cases:
                fields.fail("mutations", f'"{mutation.at}" is not a case. Mend "at".')
                continue
            _need_checks_on(cases[mutation.at], fields, "mutations", mutation.expect)
            for source in set(sources_of(mutation.expect)) - set(cases[mutation.at].outputs):
                _need_source(fields, "mutations", source, folder, cases)
    return tuple(cases.values())


def _need_places(fields: Fields, case: ScriptCase, folder: Path) -> None:
    for name, given in ((INPUT, INPUT in case.inputs), (OUTPUT, case.outputs)):
        if case.has_placeholder(name) and not given:
            fields.fail("command", f'has {{{name}}}, but the case has no "{name}". Name that file.')
    for name in case.outputs:
        if os.path.isdir(folder / name):
            fields.fail(OUTPUT, f'{name}: is a folder. List the files in it under "outputs".')


def _need_checks_on(case: ScriptCase, fields: Fields, key: str, checks: Sequence[Check]) -> None:
    """Refuse checks on an agent's actions, or on a file that no script wrote."""
    for check in checks:
        if is_on_actions(check):
            cause = f'"{check.id}" checks what an agent did, and here there is none.'
            fields.fail(key, f'{cause} List the files that must be written under "outputs".')
        elif check.file and check.file not in case.outputs and not maker_of(check.file):
            fields.fail(key, f'"{check.file}" is no output of {case.id}. Add it to "outputs".')


def _need_source(
    fields: Fields, key: str, source: str, folder: Path, earlier: Mapping[str, ScriptCase]
) -> None:
    maker, file = earlier.get(maker_of(source)), source.partition("/")[2]
    if not source.startswith("@"):
        if os.path.isdir(folder / source):
            fields.fail(key, f"{source}: is a folder. Give a file; the command may name a folder.")
        elif not os.path.isfile(folder / source):
            fields.fail(key, f"{source}: no such file. Give its path from {fields.file}'s folder.")
    elif maker is None or (file and file not in maker.outputs):
        fields.fail(key, f"{source} is no output of an earlier case. Mend it, or move this down.")


def _parse_case(fields: Fields, folder: Path, packages: Sequence[Package]) -> ScriptCase:
    case_id = _read_id(fields)
    command = fields.get("command", list, 'a list of arguments, as ["python3", "a.py"]', True)
    if command is not None and not (command and all(_is_argument(word) for word in command)):
        fields.fail("command", "is empty, or holds more than strings. Quote each argument.")
        command = None
    named = fields.object("inputs")
    inputs = {name: named.text(name, True) for name in named.data}
    inputs = {INPUT: fields.text(INPUT), **inputs}
    inputs = {name: _tidy(source, folder) for name, source in inputs.items() if source}
    outputs = (read_file_name(fields, OUTPUT), *read_file_names(fields, "outputs"))
    outputs = tuple(filter(None, outputs))
    invariants = parse_checks(fields.objects("invariants"))
    case = ScriptCase(
        id=case_id,
        skill=_read_skill(fields, command or (), folder, packages),
        command=tuple(command or ()),
        inputs=inputs,
        outputs=outputs,
        invariants=invariants,
        negatives=tuple(_parse_negative(entry, inputs) for entry in _listed(fields, "negatives")),
        mutations=tuple(
            _parse_input_mutation(entry, case_id, inputs)
            if entry.choice("of", (OUTPUT, INPUT)) == INPUT
            else _parse_output_mutation(entry, outputs, invariants)
            for entry in _listed(fields, "mutations")
        ),
    )
    fields.text("description")
    fields.warn_of_unknown_keys()
    return case


def _is_argument(word: object) -> bool:
    return isinstance(word, str) and "\0" not in word


def _tidy(source: str, folder: Path) -> str:
    """One spelling for each file, from the suite's folder, so that its copy is the one read."""
    if source.startswith("@"):
        return source
    return Path(os.path.relpath(folder / source.replace("\\", "/"), folder)).as_posix()


def _read_id(fields: Fields) -> str:
    name = fields.text("id", True)
    if name.strip() and not _ID.fullmatch(name):
        fields.fail("id", 'holds a "/", or starts or ends with a space. Remove that.')
    return name


def _listed(fields: Fields, key: str) -> Iterator[Fields]:
    """Each entry, for the caller to read; its id and its unknown keys are checked here."""
    seen = set()
    for entry in fields.objects(key):
        if (name := _read_id(entry)) in seen and name:
            entry.fail("id", f'"{name}" is a duplicate. Give each its own id.')
        seen.add(name)
        yield entry
        entry.text("description")
        entry.warn_of_unknown_keys()


def _read_skill(
    fields: Fields, command: Sequence[str], folder: Path, packages: Sequence[Package]
) -> str:
    """The skill that the case names, or whose script it runs, or the only one."""
    names = [package.name for package in packages]
    paths = [Path(os.path.normpath(folder / word)) for word in command]
    owners = [p.name for p in packages if any(path in p.files for path in paths)] or names
    if len(owners) == 1 and not fields.has("skill"):
        return owners[0]
    return fields.choice("skill", names, bool(command)) if names else fields.text("skill")


def _read_input_edit(fields: Fields, inputs: Mapping[str, str]) -> tuple[Edit, str]:
    edit = parse_edit(fields.object("edit", True))
    sources = list(inputs.values())
    source = edit.file or (sources[0] if len(sources) == 1 else inputs.get(INPUT, ""))
    if source not in sources:
        mend = f'Set "file" to {" or ".join(sources)}.' if sources else 'Give the case an "input".'
        fields.fail("edit", f"does not say which input it changes. {mend}")
    return edit, source


def _parse_negative(fields: Fields, inputs: Mapping[str, str]) -> Negative:
    edit, source = _read_input_edit(fields, inputs)
    return Negative(str(fields.data.get("id")), edit, source, fields.text("stderr", True))


def _parse_input_mutation(fields: Fields, case: str, inputs: Mapping[str, str]) -> InputMutation:
    edit, source = _read_input_edit(fields, inputs)
    at, expect = fields.text("at") or case, parse_checks(fields.objects("expect"))
    return InputMutation(str(fields.data.get("id")), edit, source, at, expect)


def _parse_output_mutation(
    fields: Fields, outputs: Sequence[str], invariants: Sequence[Check]
) -> OutputMutation:
    edit, catcher = parse_edit(fields.object("edit", True)), fields.text("caught_by")
    if edit.file and edit.file not in outputs:
        fields.fail("edit", f'"{edit.file}" is no output of this case. Add it to "outputs".')
    if catcher and catcher not in (check.id for check in invariants):
        fields.fail("caught_by", f'"{catcher}" is no invariant of this case. Give the id of one.')
    return OutputMutation(str(fields.data.get("id")), edit, catcher)
