"""The text that the precision judge may rely on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..checks.quotes import source_of
from ..core.errors import AissertError
from ..core.evidence import MCP_PREFIX, WRITE, Evidence, ToolUse
from ..core.secrets import hide
from ..formats.documents import ReaderMissing, text_of
from ..runs.texts import Joined
from .items import CONTEXT, INPUT, REFERENCE, SKILL, TOOLS, Item
from .parts import Section, packed
from .verdicts import BARRED

# Each source's name and its length, in the order of the text.
Layout = Sequence[Sequence[Any]]

_OUTRANKING = "\n\nKnown facts. Where a skill file says otherwise, these hold:\n"
_SHORTEST_ECHO = 20
_OWN_WORDS = "[the agent's own words]"
# What these return is the agent's own text, another model's, or the skill's.
_NO_SOURCES = (WRITE, "agent", "skill")
_LABEL = re.compile(f"{re.escape(_OUTRANKING)}|{re.escape(_OWN_WORDS)}")
_LINE_NUMBER = re.compile(r"\s*(?:\S+:)?\d+[\t\u2192:]")
_WORD = re.compile(r"[^\W_]+")


def can_ground(item: Item) -> bool:
    """False if the item has nothing of any of its sources."""
    own = {REFERENCE: item.facts, CONTEXT: item.context}
    return any(own.get(source, True) for source in item.grounding.sources)


def groundings(
    item: Item, skill: Mapping[str, str], evidence: Evidence | None, said: Sequence[str] = ()
) -> list[tuple[str, Layout]]:
    """One text, or several if it is too long for one call. Each has the input and the facts.

    The item's files count as they were given, never as the agent left them. What the user `said`
    later is a part of the input.
    """
    sources, always, rest = item.grounding.sources, list[Section](), list[Section]()
    if INPUT in sources:
        always += [Section("", item.snapshot, INPUT), *_files(item)]
        always += (Section("\n\nThe user said later:\n", text, INPUT) for text in said)
    for call, reply in _replies(evidence.tool_calls if evidence else ()):
        if TOOLS in sources:
            rest.append(Section(f"\n\nReply from {call.tool}:\n", reply, TOOLS))
        elif INPUT in sources and call.tool.startswith(MCP_PREFIX):  # the case gave that server
            always.append(Section(f"\n\nReply from {call.tool}:\n", reply, INPUT))
    if REFERENCE in sources and item.facts:
        facts = "\n".join(fact.text for fact in item.facts)
        # Or a skill that goes wrong would vouch for its own mistake.
        header = _OUTRANKING if SKILL in sources else "\n\n" if always else ""
        always.append(Section(header, facts, REFERENCE))
    if CONTEXT in sources:
        rest += (Section("\n\nContext:\n", text, CONTEXT) for text in item.context)
    if SKILL in sources:
        rest += (Section(f"\n\nSkill file {name}:\n", text, SKILL) for name, text in skill.items())
    always, rest = (
        [section._replace(body=hide(section.body, unless_in=item.snapshot)) for section in some]
        for some in (always, rest)
    )
    return [_joined([*always, *some]) for some in packed(rest)]


def labels_in(text: str) -> dict[str, list[tuple[int, int]]]:
    """For a request's context: what a judge might quote, though no source says it."""
    found = [label.span() for label in _LABEL.finditer(text)]
    return {BARRED: found} if found else {}


def sources_of(quotes: Iterable[str], text: str, layout: Layout) -> tuple[str, ...]:
    """Where each quote first stands in a text of `groundings`."""

    def source(quote: str) -> str:
        place, _ = source_of(text).first(quote) or (0, 0)
        for name, length in layout:
            if (place := place - length) < 0:
                return str(name)
        return ""

    return tuple(map(source, quotes)) if layout else ()


def _joined(sections: Sequence[Section]) -> tuple[str, Layout]:
    text = Joined(part for section in sections for part in (section.header, section.body))
    return text, [[s.source, len(s.header) + len(s.body)] for s in sections]


def _files(item: Item) -> Iterator[Section]:
    for name, data in sorted(item.agent_config.files.items()):
        try:
            yield Section(f"\n\nFile {name}:\n", _decoded(data, name), INPUT)
        except ReaderMissing as error:  # without its text, true claims would count as unsupported
            raise AissertError(f"{item.id}: {error}") from None
        except AissertError:  # not text
            continue


_decoded = lru_cache(maxsize=32)(text_of)  # many items may share one large file


def _replies(calls: Iterable[ToolUse]) -> Iterator[tuple[ToolUse, str]]:
    """A tool may hand back what the agent wrote, which must not vouch for itself."""
    passages, words = set[str](), " "
    for call in calls:
        for text in _strings(call.arguments):
            passages.update(p for p in (text, *text.splitlines()) if len(p) >= _SHORTEST_ECHO)
            words += _words(text.replace("\\n", " ")) + " | "
        if call.tool not in _NO_SOURCES and not call.denied:
            reply = "".join(_unless_in(words, line) for line in call.result.splitlines(True))
            for text in sorted(passages, key=lambda text: (-len(text), text)):
                reply = reply.replace(text, _OWN_WORDS)
            yield call, reply


def _unless_in(written: str, line: str) -> str:
    """One word alone, such as a count, may match by chance."""
    number = _LINE_NUMBER.match(line)
    words = _words(line[number.end() :] if number else line)
    return f"{_OWN_WORDS}\n" if " " in words and f" {words} " in written else line


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
