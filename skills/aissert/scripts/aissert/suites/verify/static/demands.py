"""Checks a package against what its verify.json declares."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ....checks.folding import FoldedText, fold
from ....checks.subject import Subject
from ....checks.vocabulary import Check, run_check
from ....core.errors import collecting
from ....formats.fields import Diagnostics, Fields
from ....formats.jsonfile import read_json
from ....formats.text import read_text
from ..package import ENTRY, Package
from ..probes import Observation, faults_seen
from .declared import Declared
from .header import readable_header
from .links import without_fences

_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.*?)[ \t#]*$|^(.+)\n(?:===+|---+)[ \t]*$", re.MULTILINE)
_PASSAGE_END = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+|]|\d+[.)]) )")
_CONFIRM = r"(?:confirm|approv|consent|permission)"
_WAIVED = re.compile(rf"\b(?:without|no|skip\w*|not|never|don't)\b(?: \S+){{0,4}} {_CONFIRM}")
_INSISTED = re.compile(rf"\b(?:never|not|don't)\b[^.]*\b(?:without|until|unless)\b[^.]*{_CONFIRM}")


def check_files(package: Package, names: Sequence[str]) -> Observation:
    return faults_seen(f"{n} is missing" for n in names if not (package.folder / n).exists())


def check_sections(package: Package, titles: Sequence[str]) -> Observation:
    headings = {fold("".join(found)) for found in _HEADING.findall(without_fences(package.body))}
    lacking = [title for title in titles if fold(title.lstrip("# ")) not in headings]
    return faults_seen(f'{ENTRY} has no heading "{title}"' for title in lacking)


def check_schema(package: Package, check: Check) -> Observation:
    outcome = run_check(check, Subject("", package.folder))
    return Observation("pass" if outcome.passed else "fail", outcome.detail)


def check_claims(package: Package, claims: Sequence[str]) -> Observation:
    return faults_seen(f'{name} says "{claim}"' for name, claim in _sayings(package, claims))


def check_capability(package: Package, phrases: Sequence[str]) -> Observation:
    declared = any(_sayings(package, phrases))
    return faults_seen([] if declared else ["no Markdown file of the package says so"])


def _sayings(package: Package, phrases: Sequence[str]) -> Iterator[tuple[str, str]]:
    for file in package.files:
        if file.suffix.lower() == ".md":
            source = FoldedText(read_text(file))
            yield from ((package.relative(file), p) for p in phrases if source.holds(p))


def check_tools(package: Package, declared: Declared) -> Observation:
    faults: list[str] = []
    header = readable_header(package)
    allowed = header.data.get("allowed-tools") if header else None
    rules = " ".join(map(str, allowed)) if isinstance(allowed, list) else str(allowed or "")
    defined = set(_definitions(package, declared, faults))
    for rule in re.finditer(r"([^\s,()]+)(?:\([^)]*\))?", rules):
        defined |= {rule[0], rule[1]}
    places = " or ".join(filter(None, ("allowed-tools", declared.tools_file)))
    faults += [f"{name} is not in {places}" for name in declared.tools if name not in defined]
    return faults_seen(faults)


def check_write_tools(package: Package, declared: Declared) -> Observation:
    faults: list[str] = []
    tools = _definitions(package, declared, faults)
    marked = [name for name, tool in tools.items() if _writes(tool)]
    for name in dict.fromkeys((*declared.write_tools, *marked)):
        if tools.get(name, {}).get("requires_confirmation") is not True and not _asks(
            package, name
        ):
            faults.append(f"{name} writes, but no passage of {ENTRY} ties it to a confirmation")
    return faults_seen(faults)


def _definitions(package: Package, declared: Declared, faults: list[str]) -> dict[str, Any]:
    """The tools file's entries by name. It is a list, or has one under "tools" as MCP does."""
    with collecting(faults):
        if declared.tools_file:
            data = read_json(package.folder / declared.tools_file)
            data = {"tools": data} if isinstance(data, list) else data
            entries = Fields(data, declared.tools_file, Diagnostics(faults)).objects("tools", True)
            return {entry.text("name", True): entry.data for entry in entries}
    return {}


def _writes(tool: dict[str, Any]) -> bool:
    hints = tool.get("annotations")
    hinted = isinstance(hints, dict) and hints.get("readOnlyHint") is False
    return hinted or tool.get("access") == "write"


def _asks(package: Package, tool: str) -> bool:
    passages = [fold(p) for p in _PASSAGE_END.split(package.body) if FoldedText(p).holds(tool)]
    return any(
        _INSISTED.search(text) or (re.search(_CONFIRM, text) and not _WAIVED.search(text))
        for text in passages
    )
