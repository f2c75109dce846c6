"""What a glob in a suite's command stands for."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.files import relative
from ...runs.folder import RUNS, is_run
from ...suites.cases.find import has_eval_cases, has_trigger_cases
from ...suites.cases.owners import is_skill
from ...suites.verify.package import ENTRY, has_manifests
from ...suites.verify.suite import FILE as VERIFY_FILE

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_NEVER = {RUNS, "node_modules"}


@dataclass(frozen=True)
class Takes:
    """The folders that a command takes of a glob's matches. `what` names one, for an error."""

    what: str
    fits: Callable[[Path], bool]


def is_set(folder: Path) -> bool:
    return (folder / "manifest.json").is_file() and (folder / "items").is_dir()


FOR_EVAL = Takes(
    "golden set, and no skill with cases",
    lambda folder: has_eval_cases(folder) if is_skill(folder) else is_set(folder),
)
FOR_TRIGGER = Takes(
    "skill with trigger cases", lambda folder: is_skill(folder) and has_trigger_cases(folder)
)
FOR_VERIFY = Takes(
    f"skill, plugin or {VERIFY_FILE}",
    lambda folder: is_skill(folder) or has_manifests(folder) or (folder / VERIFY_FILE).is_file(),
)
RUN_FOLDERS = Takes("recorded run", is_run)
FOLDERS = Takes("folder", Path.is_dir)


def is_glob(word: str, project: Path) -> bool:
    has_signs = glob.escape(word) != word or _BRACES.search(word)
    return bool(has_signs) and not os.path.lexists(project / word)


def matches_of(pattern: str, takes: Takes, project: Path) -> Iterator[str]:
    """By their paths from `project`, each once. Files are taken if the pattern names an ending."""
    found: dict[str, str] = {}
    for plain in _without_braces(pattern.replace("\\", "/")):
        for name in glob.glob(os.path.join(glob.escape(str(project)), plain), recursive=True):
            path = Path(name).parent if os.path.basename(name) == ENTRY else Path(name)
            named = Path(os.path.relpath(path, project))
            if not _NEVER.isdisjoint({*named.parts} - {*Path(plain).parts}):
                continue
            if takes.fits(path) if path.is_dir() else path.is_file() and Path(plain).suffix:
                real, match = relative(path, project), named.as_posix()
                # Of a folder and the links to it, the folder gives the name.
                found[real] = min(found.get(real, match), match, key=lambda m: (m != real, m))
    for match in sorted(found.values()):
        yield f"./{match}" if match.startswith("-") else match


def _without_braces(pattern: str) -> list[str]:
    if not (found := _BRACES.search(pattern)):
        return [pattern]
    before, after = pattern[: found.start()], pattern[found.end() :]
    return [p for choice in found[1].split(",") for p in _without_braces(before + choice + after)]
