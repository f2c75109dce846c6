"""The files that SKILL.md links to or names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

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
    missing: dict[str, int] = {}
    for line, target, bases in _mentions(package):
        name = _SKILL_DIR.sub(".", target)
        if _PLUGIN_ROOT.match(name):
            name = _PLUGIN_ROOT.sub(".", name)
            bases = [package.plugin] if package.plugin else []  # outside a plugin, unknowable
        if bases and not _NOT_A_FILE.search(name) and not any(_exists(b, name) for b in bases):
            missing.setdefault(target.removeprefix("./"), line)
    return faults_seen(f"{ENTRY}: line {line}: {name} is missing" for name, line in missing.items())


def _mentions(package: Package) -> Iterator[tuple[int, str, list[Path]]]:
    """Each file that SKILL.md mentions: its line, its path, and the folders it may start from."""
    prose = _UNRENDERED.sub(_only_breaks, without_fences(package.text))
    for link in _LINK.finditer(prose):
        target = unquote(re.split(r"[#?]", link[1] or link[2])[0])
        yield prose.count("\n", 0, link.start()) + 1, target, [package.folder]
    bases = [package.folder, *filter(None, [package.plugin])]
    for name in _NAMED.finditer(package.text):
        yield package.text.count("\n", 0, name.start()) + 1, name[0], bases


def _exists(base: Path, name: str) -> bool:
    """Whether the path exists in exactly this case, even on a file system that ignores case."""
    for part in Path(name).parts:
        if part != ".." and not (base.is_dir() and part in (p.name for p in base.iterdir())):
            return False
        base /= part
    return base.exists()
