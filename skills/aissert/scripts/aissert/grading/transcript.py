"""A trial's evidence in plain words, as the criteria judge reads it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..core.evidence import FileState, ToolUse
from ..runs.texts import Joined
from .parts import Section, packed
from .trial import Trial

_HEADER = re.compile(r"^(?=[ \t]*=== *(?:The agent|Tool call|Result of|File|Part)\b)", re.I | re.M)


def transcripts(trial: Trial) -> list[str]:
    """One text, or several if it is too long for one call. There is none if nothing happened."""
    sections = list(sections_of(trial))
    is_one_message = [section.source for section in sections] == ["message"]
    if is_one_message and len(packed(sections)) == 1 and not _HEADER.search(sections[0].body):
        return [sections[0].body]
    # No message, result or file may pass for one of our headers.
    groups = packed(s._replace(body=_HEADER.sub("> ", s.body)) for s in sections)
    return [
        Joined(
            (
                f"=== Part {number} of {len(groups)} ===\n\n" if len(groups) > 1 else "",
                *(part for s in group for part in (f"=== {s.header} ===\n", s.body, "\n\n")),
            )
        )
        for number, group in enumerate(groups, 1)
        if group
    ]


def sections_of(trial: Trial) -> Iterator[Section]:
    """Messages and calls in the order in which they came, and then the files."""
    evidence, messages, said = trial.evidence, trial.messages, 0
    for number, call in enumerate(evidence.tool_calls if evidence else (), 1):
        upto = max(said, min(call.messages_before, len(messages)))
        yield from _said(messages[said:upto])
        said = upto
        yield Section(f"Tool call {number}: {call.native or call.tool}", described(call), "call")
        how = " (denied)" if call.denied else " (error)" if call.error else ""
        yield Section(f"Result of call {number}{how}", call.result, "result")
    yield from _said(messages[said:])
    for name, state in evidence.files.items() if evidence else ():
        if name in trial.output_files or state.changed:
            yield from _file(name, state)


def described(call: ToolUse) -> str:
    """Its arguments, one after another and unescaped, so that they can be quoted."""
    lines = list(_lines(call.arguments, ""))
    if call.target and not any(call.target in line for line in lines):
        lines.insert(0, call.target)
    return "\n".join(lines)


def _lines(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _lines(member, f"{name}.{key}" if name else key)
    elif isinstance(value, (list, tuple)):
        for member in value:
            yield from _lines(member, name)
    else:
        yield f"{name}: {value}"


def _said(messages: tuple[str, ...]) -> Iterator[Section]:
    return (Section("The agent says", text, "message") for text in messages if text.strip())


def _file(name: str, state: FileState) -> Iterator[Section]:
    if not state.exists:
        yield Section(f"File that the agent deleted: {name}", "", "file")
    elif state.text is not None or state.problem:
        what = "File that the agent wrote" if state.changed else "File, unchanged"
        body = f"[Not shown: {state.problem}]" if state.text is None else state.text
        yield Section(f"{what}: {name}", body, "file")
