"""The files of its plugin that a trial was seen to read, and whether they have changed since."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from .evidence import RUN, Evidence, ToolUse
from .skill import Skill

_ABSENT = ""  # in place of a hash
_WORD = re.compile(r"""[^\s'"`=:,;&|<>()]+""")
_QUOTED = re.compile(r"""'([^'\n]+)'|"([^"\n]+)\"""")
_SEARCHES = re.compile(r"\b(e?grep|rg)\b(?! --files\b)")


def reads_of(calls: Sequence[ToolUse], skill: Skill, place: str) -> dict[str, str]:
    """The hash of each that the skill's own hash does not cover. It was mounted at `place`.

    A file that was asked for in vain counts too, since it may be there next time.
    """
    if not (skill.plugin and calls):
        return {}
    mounted = skill.contents.mounted
    sought = (_within(path, place) for call in calls for path in call.reads if "*" not in path)
    names = {*files_read(calls, skill, place, mounted), *filter(None, sought)}
    hashes = {name: mounted.get(name, _ABSENT) for name in sorted(names)}
    return {name: mark for name, mark in hashes.items() if skill.files.get(name) != mark}


def files_read(
    calls: Iterable[ToolUse], skill: Skill, place: str, names: Collection[str]
) -> set[str]:
    """Those of `names` that a call opened, ran, found a match in, or loaded as a skill."""
    own = posixpath.join(place, skill.entry.parent.relative_to(skill.root).as_posix())
    found, folder = set[str](), ""
    for call in (call for call in calls if not call.denied):
        if call.tool == "skill":
            name = call.target.rpartition(":")[2]
            found |= {f"skills/{name}/SKILL.md", f"commands/{name}.md"}
        previous = ""
        for word in _words(call):
            # Codex does not report the folder that a command was started in.
            starts = (folder, own) if word.startswith("../") else (folder,)
            for name in filter(None, (_within(posixpath.join(s, word), place) for s in starts)):
                found.update([n for n in names if fnmatchcase(n, name)] if "*" in name else [name])
            folder, previous = posixpath.join(folder, word) if previous == "cd" else folder, word
    read = [name for name in found if name in names]
    return {*read, *(n for name in read for n in skill.contents.needs(name) if n in names)}


def changed_reads(evidence: Evidence | None, skills: Iterable[Skill]) -> list[str]:
    """As in "shared/style.md changed"."""
    changes = []
    for skill in skills:
        reads = evidence.skill_reads.get(skill.plugin or "", {}) if evidence else {}
        for name, then in reads.items():
            if (now := skill.contents.mounted.get(name, _ABSENT)) != then:
                how = "added" if then == _ABSENT else "removed" if now == _ABSENT else "changed"
                changes.append(f"{name} {how}")
    return changes


def _words(call: ToolUse) -> Iterator[str]:
    texts = [call.target] if call.tool == RUN else []
    if call.native == "Grep" or (texts and _SEARCHES.search(call.target)):
        texts.append(call.result)
    words = [*call.reads, *([str(call.arguments.get("path", ""))] if call.native == "Grep" else [])]
    for text in texts:
        words += (*_WORD.findall(text), *map("".join, _QUOTED.findall(text)))
    return (word.replace("\\", "/") for word in words)


def _within(path: str, place: str) -> str:
    """The rest of the path, or "" if it does not lead through `place`."""
    return f"/{posixpath.normpath(path)}".partition(f"/{place}/")[2]
