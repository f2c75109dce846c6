"""A trial's evidence in plain words, as the criteria judge reads it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from ..core.evidence import FileState, ToolUse
from ..runs.texts import Joined
from .parts import Section, packed
from .trial import Trial, messages_of

Spans = list[tuple[int, int]]

_HEADER = re.compile(
    r"^(?=[ \t]*=== *(?:The agent|The user|Tool call|Result of|File|Part)\b)", re.I | re.M
)
_AGENT, _USER = "The agent says", "The user says"


def transcripts(trial: Trial) -> list[tuple[str, Spans]]:
    """Each text, with where the user speaks in it.

    There are several if it is too long for one call, and none if the agent did nothing.
    """
    sections = list(sections_of(trial))
    headers = [section.header for section in sections]
    if headers == [_AGENT] and len(packed(sections)) == 1 and not _HEADER.search(sections[0].body):
        return [(sections[0].body, [])]
    groups = packed(map(_disarmed, sections)) if set(headers) - {_USER} else []
    if len(groups) == 1:
        return [_rendered(groups[0])]
    parts = (Section(f"Part {n} of {len(groups)}", "") for n in range(1, len(groups) + 1))
    return [_rendered([part, *group]) for part, group in zip(parts, groups)]


def in_plain_words(conversation: Iterable[Mapping[str, str]]) -> tuple[str, Spans]:
    """Only what was said, with where the user speaks."""
    sections = (Section(_USER if m["role"] == "user" else _AGENT, m["text"]) for m in conversation)
    return _rendered(list(map(_disarmed, sections)))


def sections_of(trial: Trial) -> Iterator[Section]:
    """Messages and calls in the order in which they came, and then the files."""
    numbers = count(1)
    for place, turn in enumerate(trial.turns):
        if place:
            yield Section(_USER, turn.payload["input"])
        messages, said = messages_of(turn), 0
        for call in turn.evidence.tool_calls if turn.evidence else ():
            upto, number = max(said, min(call.messages_before, len(messages))), next(numbers)
            yield from _said(messages[said:upto])
            said = upto
            yield Section(f"Tool call {number}: {call.native or call.tool}", described(call))
            how = " (denied)" if call.denied else " (error)" if call.error else ""
            yield Section(f"Result of call {number}{how}", call.result)
        yield from _said(messages[said:])
    for name, state in trial.evidence.files.items() if trial.evidence else ():
        if name in trial.output_files or state.changed:
            yield from _file(name, state)


def _disarmed(section: Section) -> Section:
    """No message, result or file may pass for one of our headers."""
    return section._replace(body=_HEADER.sub("> ", section.body))


def _rendered(sections: Sequence[Section]) -> tuple[str, Spans]:
    parts, barred, length = list[str](), [], 0
    for section in sections:
        own = (f"=== {section.header} ===\n", section.body, "\n\n")
        start, length = length, length + sum(map(len, own))
        parts += own
        barred += [(start, length)] if section.header == _USER else []
    return Joined(parts), barred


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
    return (Section(_AGENT, text) for text in messages if text.strip())


def _file(name: str, state: FileState) -> Iterator[Section]:
    if not state.exists:
        yield Section(f"File that the agent deleted: {name}", "")
    elif state.text is not None or state.problem:
        what = "File that the agent wrote" if state.changed else "File, unchanged"
        body = f"[Not shown: {state.problem}]" if state.text is None else state.text
        yield Section(f"{what}: {name}", body)
