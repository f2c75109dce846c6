"""Maps a `claude plugin eval` suite: folders that hold a prompt.md or a case.yaml, and graders."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...checks.globs import matches
from ...checks.patterns import pattern_fault
from ...core.errors import AissertError
from ...core.files import shown
from ...core.workspace import FREE_TOOLS
from ...formats import frontmatter
from ...formats.records import Record
from ...formats.text import files_in, read_text
from ...formats.yamlfile import read_yaml
from .assertions import add_expectation, file_exists, in_file
from .attachments import attach
from .draft import Draft, Unmappable, as_text
from .find import CASE_FILES
from .owners import SkillNames
from .patterns import regex_keys, translated, with_ascii_words
from .records import add_tags

_NEED_NO_GRANT = (*FREE_TOOLS, "TodoWrite", "Task", "NotebookRead")
_AFTER_A_MEMBER = re.compile(r'\\[^"]|\[(?:\\.|[^]\\])*\]|(":|,(?=\\?"))(?![*+?{])')
_NOT_PREPARED = {
    "scaffold_script": "the case needs its scaffold_script, which aissert does not run",
    "history_file": "the case goes on from its history_file, which aissert does not replay",
}


@dataclass(frozen=True)
class CaseFiles:
    """What a case's folder says. prompt.md outranks case.yaml."""

    keys: dict[str, Any]
    graders: list[Any]


def read_case(folder: Path) -> CaseFiles:
    keys: dict[str, Any] = {}
    if (file := folder / "case.yaml").is_file():
        if not isinstance(keys := read_yaml(file) or {}, dict):
            raise AissertError(f'{shown(file)}: is not a map. Write "key: value" lines.')
        for part in ("execution", "context"):
            keys |= keys.pop(part) if isinstance(keys.get(part), dict) else {}
    if (file := folder / "prompt.md").is_file():
        keys |= _with_body(file, "prompt")
    listed = Record({"graders": keys.pop("graders", None)}).take_list("graders")
    graders = (*listed, *_grader_files(folder / "graders"))
    return CaseFiles(_as_meant(keys), [_as_meant(g) if isinstance(g, dict) else g for g in graders])


def _as_meant(keys: dict[str, Any]) -> dict[str, Any]:
    """With quoted numbers and truths as such, and a type's name in lower case."""
    texts = {key: value.strip().lower() for key, value in keys.items() if isinstance(value, str)}
    meant: dict[str, Any] = {key: texts[key] for key in ("type", "match", "arm") if key in texts}
    for key in texts.keys() & {"min", "max", "max_turns", "weight", "exists"}:
        if re.fullmatch(r"true|false|0|[1-9][0-9]{0,8}", texts[key]):
            meant[key] = json.loads(texts[key])
    return keys | meant


def map_folder(folder: Path, names: SkillNames, skills: Sequence[str]) -> Draft:
    """`skills` are those of the plugin, which a grader may name in place of this one."""
    case = read_case(folder)
    record = Record(case.keys)
    record.take("schema_version")
    draft = Draft(shown(folder), folder.resolve().name, as_text(record.take("name") or ""))
    draft.snapshot = as_text(record.take("prompt") or "").strip()
    if not draft.snapshot:
        raise AissertError(f"{draft.place}: has no prompt. Write it in prompt.md.")
    add_tags(draft, record)
    _add_workspace(draft, record, folder)
    for grader in case.graders:
        _add_grader(draft, grader)
    draft.fires = _fires(case.graders, names, skills)
    for key, cause in _NOT_PREPARED.items():
        if record.take(key):
            draft.give_up(cause)
    if (folder / "mocks").is_dir():
        draft.give_up("the case needs its own mocks, which aissert does not serve")
    draft.extras |= record.rest
    return draft


def skill_graders(graders: Sequence[Any]) -> Iterator[tuple[str, bool]]:
    """Of each grader on the choice of a skill: its pattern, and whether that skill is to fire."""
    for grader in (Record(given) for given in graders if isinstance(given, dict)):
        if (grader.take("type"), grader.take("tool")) == ("tool_used", "Skill"):
            least, most = grader.take("min"), grader.take("max")
            if most == 0 or least != 0:
                yield as_text(grader.take("input_match") or ""), most != 0


def skills_matching(pattern: str, skills: Sequence[str]) -> list[str]:
    """Those that an `input_match` spells out, or else those whose call it would match."""
    words = re.findall(r"[\w-]+", re.sub(r"\\[a-zA-Z]", " ", pattern).replace("\\", ""))
    if named := [name for name in skills if name in words]:
        return named
    if pattern_fault(pattern := translated(pattern)):
        return []
    return [name for name in skills if re.search(pattern, f'{{"skill":"{name}"}}')]


def _fires(graders: Sequence[Any], names: SkillNames, skills: Sequence[str]) -> bool | None:
    """A skill that is to fire, and is none of the plugin's, is this one under an older name."""
    labels, known = [], [names.name, *names.others, *skills]
    for pattern, fires in skill_graders(graders):
        meant = skills_matching(pattern, known)
        if not names.name or any(name in names for name in meant) or (fires and not meant):
            labels.append(fires)
    if not labels:
        return None
    return all(labels) if names.name else any(labels)


def _with_body(file: Path, key: str) -> dict[str, Any]:
    text = read_text(file)
    header, body = frontmatter.parse_header(text, shown(file)), frontmatter.split(text)[1].strip()
    return {**(header.data if header else {}), **({key: body} if body else {})}


def _grader_files(folder: Path) -> Iterator[dict[str, Any]]:
    for file in files_in(folder, [".md"]) if folder.is_dir() else ():
        yield {"name": file.stem, **_with_body(file, "body")}


def _add_workspace(draft: Draft, record: Record, folder: Path) -> None:
    turns = record.rest.get("max_turns")
    if type(turns) is int and turns > 0:
        draft.settings["max_turns"] = record.take("max_turns")
    if isinstance(env := record.rest.get("env"), dict) and all(k[:5] == "EVAL_" for k in env):
        draft.settings["env"] = {name: as_text(value) for name, value in record.take("env").items()}
    tools = map(as_text, record.take_list("allowed_tools"))
    draft.wanted_tools = [tool for tool in tools if tool not in _NEED_NO_GRANT]
    answers = [folder / name for name in (*CASE_FILES, "graders")]
    for given in record.take_list("add_dirs"):
        attach(draft, given, [folder], answers)
    if instructions := record.take("append_system_prompt"):
        draft.snapshot = f"{as_text(instructions).strip()}\n\n{draft.snapshot}"
        draft.problems.append("append_system_prompt is put before the prompt, as the user's words.")


def _add_grader(draft: Draft, given: Any) -> None:
    grader = Record(given if isinstance(given, dict) else {})
    grader.take("name")
    kind, arm = grader.take("type"), grader.take("arm")
    try:
        if arm == "with-only" and grader.data.get("tool") != "Skill":
            raise Unmappable("is marked with-only, which is no part of a case's score")
        if kind == "llm":
            _add_rubric(draft, grader)
        else:
            draft.add_checks([_of_new_files(_check(kind, grader), draft)])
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


def _of_new_files(check: dict[str, Any], draft: Draft) -> dict[str, Any]:
    """`claude plugin eval` looks only at files that the run made, and an oracle at all."""
    pattern = check.get("path")
    if isinstance(pattern, str) and any(matches(name, pattern) for name in draft.files):
        raise Unmappable("would be decided by the case's own files")
    return check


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
        **regex_keys(with_ascii_words(grader.take("pattern", "body")), grader.take("flags")),
        **in_file(path),
    }


def _call(record: Record, tool_key: str, match_key: str) -> dict[str, Any]:
    tool, pattern = record.take("tool"), translated(record.take("input_match"))
    if tool == "Skill":
        raise Unmappable("asks whether the skill is chosen, which `aissert trigger` tests")
    if isinstance(pattern, str):
        # The host matches JSON that has no spaces.
        pattern = _AFTER_A_MEMBER.sub(
            lambda part: rf"{part[0]}\s*" if part[1] else part[0], pattern
        )
    return {tool_key: tool, match_key: pattern}


def _filled(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}
