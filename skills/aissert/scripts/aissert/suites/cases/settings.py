"""The gates, tools and models that aissert.json gives a skill whose cases run where they lie."""

from __future__ import annotations

import difflib
import os
import posixpath
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from ...checks.globs import matches
from ...core.files import relative, shown
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from ...grading.items import OUTPUTS, SOURCES, Grounding
from ...grading.metrics import CLAIM_RATES
from ..agent_config import parse_agent_config
from ..golden.gates import read_thresholds
from ..golden.items import ItemDefaults, parse_grounding

FILE, KEY = "aissert.json", "skills"
_KEYS = (
    *("defaults", "tools", "env", "max_turns", "files", "mcp", "setup"),
    *("grounding", "output", "model", "judge_model"),
)
_TOOLS = {name.lower(): name for name in ("Bash", "WebFetch", "WebSearch")}
_WILDCARD = re.compile(r"[*?[{]")


@dataclass(frozen=True)
class SkillSettings:
    """`file` is the aissert.json that applies, if any. Paths start at its folder.

    `shared` are the thresholds that only a glob gave, which other skills may be meant by.
    """

    file: Path | None = None
    defaults: ItemDefaults = field(default_factory=ItemDefaults)
    thresholds: Mapping[str, Fraction] = field(default_factory=dict)
    shared: frozenset[str] = frozenset()
    model: str = ""
    judge_model: str = ""


def nearest_config(start: Path) -> Path | None:
    """The aissert.json at or above a folder, up to the top of its repository."""
    for folder in (start, *start.parents):
        if (folder / FILE).is_file():
            return folder / FILE
        if (folder / ".git").exists():
            break
    return None


def settings_for(skill: Path, diagnostics: Diagnostics) -> SkillSettings:
    """Every entry that matches the skill's folder, each on top of those before it."""
    if not (file := nearest_config(skill.resolve())):
        return SkillSettings()
    top = Fields(read_json(file), shown(file), replace(diagnostics, strict=True))
    for key in top.data if KEY not in top.data else ():
        if difflib.get_close_matches(key.lower(), [KEY], cutoff=0.8):
            top.fail(key, f'is not a known key. Did you mean "{KEY}"?')
    settings, entries = SkillSettings(file), top.object(KEY)
    name = unicodedata.normalize("NFC", relative(skill, file.parent))
    folder = str(file.parent)
    gates, named = dict[str, Fraction](), set[str]()
    for key in entries.data:
        entry, pattern = entries.object(key), _pattern(key, folder)
        for known in _KEYS:
            entry.has(known)
        entry.warn_of_unknown_keys()
        thresholds = read_thresholds(entry.object("defaults")) if entry.has("defaults") else {}
        if matches(name, pattern) or matches(f"{name}/", pattern):
            settings = _with_entry(settings, entry, file.parent)
            gates |= thresholds
            named |= set(thresholds if pattern == name else ())
        elif not _could_match(pattern, folder):
            entry.warn("", f"matches no skill. Give a skill's folder, from the one with {FILE}.")
    defaults = settings.defaults
    if gates.keys() & CLAIM_RATES and not defaults.grounding.every_item:
        defaults = replace(defaults, grounding=Grounding(SOURCES, every_item=True))
    shared = frozenset(gates.keys() - named)
    return replace(settings, defaults=defaults, thresholds=gates, shared=shared)


def _pattern(key: str, folder: str) -> str:
    """A key as it would name the skill's own folder, however it is spelt or linked."""
    path = posixpath.normpath(unicodedata.normalize("NFC", key.strip().replace("\\", "/")))
    path = posixpath.dirname(path) or "." if posixpath.basename(path) == "SKILL.md" else path
    is_link = os.path.islink(os.path.join(folder, path))
    return relative(Path(folder, path), Path(folder)) if is_link or os.path.isabs(path) else path


def _could_match(pattern: str, folder: str) -> bool:
    fixed, *wild = _WILDCARD.split(pattern, maxsplit=1)
    if wild:
        return os.path.isdir(os.path.join(folder, posixpath.dirname(fixed)))
    return os.path.isfile(os.path.join(folder, pattern, "SKILL.md"))


def _tool(given: str) -> str:
    """A host knows a tool by its exact name only."""
    name, *rest = given.strip().partition("(")
    return "".join((_TOOLS.get(name.lower(), name), *rest))


def _with_entry(below: SkillSettings, entry: Fields, folder: Path) -> SkillSettings:
    grounding = replace(parse_grounding(entry), every_item=True)
    given = parse_agent_config(entry, below.defaults.agent_config, folder)
    defaults = ItemDefaults(
        replace(given, tools=tuple(map(_tool, given.tools))),
        grounding if entry.has("grounding") else below.defaults.grounding,
        entry.choice("output", OUTPUTS) or below.defaults.output,
    )
    return replace(
        below,
        defaults=defaults,
        model=entry.text("model").strip() or below.model,
        judge_model=entry.text("judge_model").strip() or below.judge_model,
    )
