"""Maps a `claude plugin eval` suite: folders that hold a prompt.md or a case.yaml, and graders."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....core.errors import AissertError
from ....core.files import shown
from ....core.workspace import FREE_TOOLS
from ....formats import frontmatter
from ....formats.records import Record
from ....formats.text import files_in, read_text
from ....formats.yamlfile import read_yaml
from ..draft import Draft, Unmappable, as_text
from .assertions import add_expectation, file_exists, in_file
from .cases import add_tags
from .patterns import regex_keys, translated

CASE_FILES = ("prompt.md", "case.yaml")


def case_folders(path: Path) -> list[Path]:
    """The case folders at `path`: a plugin, its evals/, one case's folder, or that case's file."""
    if path.name in CASE_FILES and path.is_file():
        return [path.parent]
    start = path / "evals" if (path / "evals").is_dir() else path
    found = (file for name in CASE_FILES for file in start.rglob(name)) if start.is_dir() else ()
    folders = {file.parent for file in found if "results" not in file.relative_to(start).parts[:1]}
    return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))


def map_folder(folder: Path) -> Draft:
    keys: dict[str, Any] = {}
    if (file := folder / "case.yaml").is_file():
        if not isinstance(keys := read_yaml(file), dict):
            raise AissertError(f'{shown(file)}: is not a map. Write "key: value" lines.')
        keys |= keys.pop("execution") if isinstance(keys.get("execution"), dict) else {}
    if (file := folder / "prompt.md").is_file():
        keys |= _with_body(file, "prompt")
    record = Record(keys)
    record.take("schema_version")
    draft = Draft(shown(folder), folder.resolve().name, as_text(record.take("name") or ""))
    draft.snapshot = as_text(record.take("prompt") or "").strip()
    add_tags(draft, record)
    _add_limits(draft, record)
    for grader in (*record.take_list("graders"), *_grader_files(folder / "graders")):
        _add_grader(draft, grader)
    draft.extras |= record.rest
    return draft


def _with_body(file: Path, key: str) -> dict[str, Any]:
    text = read_text(file)
    header, body = frontmatter.parse_header(text, shown(file)), frontmatter.split(text)[1].strip()
    return {**(header.data if header else {}), **({key: body} if body else {})}


def _grader_files(folder: Path) -> Iterator[dict[str, Any]]:
    for file in files_in(folder, [".md"]) if folder.is_dir() else ():
        yield {"name": file.stem, **_with_body(file, "body")}


def _add_limits(draft: Draft, record: Record) -> None:
    turns = record.rest.get("max_turns")
    if type(turns) is int and turns > 0:
        draft.settings["max_turns"] = record.take("max_turns")
    if guarded := [t for t in record.take_list("allowed_tools") if t not in FREE_TOOLS]:
        cause = 'is not granted by an import. List under "tools" those that the skill may use'
        draft.cannot_map({"allowed_tools": guarded}, cause)


def _add_grader(draft: Draft, given: Any) -> None:
    grader = Record(given if isinstance(given, dict) else {})
    grader.take("name")
    kind = grader.take("type")
    try:
        if kind == "llm":
            _add_rubric(draft, grader)
        else:
            draft.add_checks([_check(kind, grader)])
    except Unmappable as cause:
        draft.cannot_map(given, str(cause))
        return
    if comment := grader.take("body"):
        draft.note("grader_comments", comment)
    draft.note_rest(grader.rest, given)


def _add_rubric(draft: Draft, grader: Record) -> None:
    """The criteria judge sees the messages, the tool calls and the files, whatever the focus."""
    focus = grader.take("focus", "target")
    if not isinstance(text := grader.take("criteria", "body"), str):
        raise Unmappable("has no criterion")
    add_expectation(draft, text)
    if focus not in (None, "last_message"):
        draft.note("grader_focus", {"criterion": text.strip(), "focus": focus})


def _check(kind: Any, grader: Record) -> dict[str, Any]:
    if kind == "regex":
        return _regex(grader)
    if kind == "file_exists":
        absent = {"type": "file_absent"} if grader.take("exists") is False else {}
        return file_exists(grader.take("path")) | absent
    if kind == "tool_used":
        least, most = grader.take("min"), grader.take("max")
        bounds = {"min": int(most != 0) if least is None else least, "max": most}
        return _filled(type="tool_called", **_call(grader, "tool", "match"), **bounds)
    if kind == "tool_order":
        check = {"type": "tool_order"}
        for key in ("before", "after"):
            given = grader.take(key)
            call = Record(given if isinstance(given, dict) else {"tool": given})
            check |= _call(call, key, f"{key}_match")
        return _filled(**check)
    raise Unmappable("has no counterpart here")


def _regex(grader: Record) -> dict[str, Any]:
    match, target = grader.take("match") or "contains", grader.take("target") or "last_message"
    if match not in ("contains", "not_contains"):
        raise Unmappable("counts matches, and a check only finds one")
    path = (
        target.get("path") if isinstance(target, dict) and target.get("source") == "file" else None
    )
    if not path and target != "last_message":
        raise Unmappable("reads something other than the final message or a file")
    return {
        "type": "regex" if match == "contains" else "not_regex",
        **regex_keys(grader.take("pattern", "body"), grader.take("flags")),
        **in_file(path),
    }


def _call(record: Record, tool_key: str, match_key: str) -> dict[str, Any]:
    tool, pattern = record.take("tool"), translated(record.take("input_match"))
    if tool == "Skill":
        raise Unmappable("asks whether the skill is chosen, which `aissert trigger` tests")
    if isinstance(pattern, str):
        pattern = pattern.replace('":"', r'":\s*"')  # the host matches JSON that has no spaces
    return {tool_key: tool, match_key: pattern}


def _filled(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}
