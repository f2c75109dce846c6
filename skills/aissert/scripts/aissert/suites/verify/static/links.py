"""The files that SKILL.md links to or names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ....core.files import shown
from ..package import ENTRY, Package
from ..probes import Observation, faults_seen

_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_UNRENDERED = re.compile(r"`[^`\n]+`|<!--.*?-->", re.DOTALL)
_LINK = re.compile(
    r"(?:\]\(|^ {0,3}\[[^]^\n]+\]:(?= *\S+ *(?:$|\")))[ \t]*"
    r"(?:<([^>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))",
    re.MULTILINE,
)
_SKILL_DIR = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR|\{baseDir\}")
_PLUGIN_ROOT = re.compile(r"\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT")
# The folders that the spec gives a skill; any other bare path may be in the user's project.
_NAMED = re.compile(
    r"(?<![\w/.$}<>~-])"
    rf"(?:{_SKILL_DIR.pattern}|{_PLUGIN_ROOT.pattern}|(?:\./)?(?:scripts|references|assets))"
    r"/[\w./-]*\w\.[A-Za-z]\w*(?![\w/*<{-])"
)
_NOT_A_FILE = re.compile(r"^[A-Za-z][\w+.-]*:|^[/~]|[*<>{}$]|^[^./]*$|^\.\.\.$")


def without_fences(text: str) -> str:
    return _FENCED.sub(_only_breaks, text)


def _only_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def check_links(package: Package) -> Observation:
    """A bare path may mean the user's project, so one that is missing gives only a warning."""
    missing: dict[str, int] = {}
    unsure: dict[str, int] = {}
    for line, target, is_link in _mentions(package):
        name = _SKILL_DIR.sub(".", target)
        is_own, plugins = is_link or name != target, [package.plugin] if package.plugin else []
        bases = [package.folder] if is_link else [package.folder, *plugins]
        if _PLUGIN_ROOT.match(name):
            name, is_own = _PLUGIN_ROOT.sub(".", name), True
            bases = plugins  # outside a plugin, unknowable
        if bases and not _NOT_A_FILE.search(name) and not any(_exists(b, name) for b in bases):
            (missing if is_own else unsure).setdefault(target.removeprefix("./"), line)
    warnings = (
        f"{shown(package.folder / ENTRY)}: line {line}: mentions {name}, which the skill does not "
        "have. Add it, unless it is a file of the user's."
        for name, line in unsure.items()
        if name not in missing
    )
    faults = (f"{ENTRY}: line {line}: {name} is missing" for name, line in missing.items())
    return faults_seen(faults, warnings)


def _mentions(package: Package) -> Iterator[tuple[int, str, bool]]:
    """Each file that SKILL.md mentions: its line, its path, and whether that is a link."""
    prose = _UNRENDERED.sub(_only_breaks, without_fences(package.text))
    for link in _LINK.finditer(prose):
        target = unquote(re.split(r"[#?]", link[1] or link[2])[0])
        yield prose.count("\n", 0, link.start()) + 1, target, True
    for name in _NAMED.finditer(package.text):
        yield package.text.count("\n", 0, name.start()) + 1, name[0], False


def _exists(base: Path, name: str) -> bool:
    """Whether the path exists in exactly this case, even on a file system that ignores case."""
    for part in Path(name).parts:
        if part != ".." and not (base.is_dir() and part in (p.name for p in base.iterdir())):
            return False
        base /= part
    return base.exists()
