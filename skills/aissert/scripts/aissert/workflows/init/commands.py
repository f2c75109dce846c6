"""The few suites that cover what was found, with globs that take a new skill by themselves."""

from __future__ import annotations

import glob
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.errors import AissertError
from ...core.files import relative
from ...suites.cases.owners import is_skill
from ...suites.verify.suite import load_suite
from ..ci.globs import FOR_EVAL, FOR_TRIGGER, FOR_VERIFY, Takes, matches_of
from .survey import Survey


def commands_for(found: Survey) -> list[tuple[str, str]]:
    """Each suite's command, and the path or glob that it takes."""
    root, (packages, loose) = found.root, _to_verify(found)
    places = {
        "verify": [*(relative(p, root) for p in packages), *_patterns(loose, FOR_VERIFY, root)],
        "eval": _patterns([*found.with_cases, *found.sets], FOR_EVAL, root),
        "trigger": _patterns(found.with_triggers, FOR_TRIGGER, root),
    }
    return [(name, place) for name in places for place in places[name]]


def as_line(name: str, place: str) -> str:
    place = f"./{place}" if place.startswith(("-", "~")) else place
    is_plain = shlex.quote(plain := place.replace("*", "x")) == plain
    return f"{name} {place if is_plain else shlex.quote(place)}"


def _to_verify(found: Survey) -> tuple[list[Path], list[Path]]:
    """Marketplaces, plugins and verify.json files that none before them runs; and other skills."""
    covered, chosen = set[Path](), []
    in_no_skill = [folder for folder in found.verified if folder not in found.skills]
    for folder in dict.fromkeys((*found.marketplaces, *found.plugins, *in_no_skill)):
        if folder in covered:
            continue
        try:
            suite = load_suite(folder, ())
        except AissertError:
            # `ci` says what is wrong with it; but a marketplace may list only others' plugins.
            chosen += [folder] if folder in (*found.plugins, *in_no_skill) else []
            continue
        chosen.append(folder)
        covered |= {folder, *suite.plugins, *(inner.folder for inner in suite.inner)}
        covered |= {p.folder for p in suite.packages if p.folder not in found.verified}
    return chosen, [skill for skill in found.skills if skill not in covered]


def _patterns(folders: Sequence[Path], takes: Takes, root: Path) -> list[str]:
    """The widest that take nothing but these folders; or else one for each folder's neighbours."""
    wanted = {relative(folder, root) for folder in folders}
    patterns, left = [], set(wanted)
    for name in sorted(wanted):
        pattern, taken = name, {name}
        for candidate in map("/".join, _candidates(name, wanted, root) if name in left else ()):
            matches = {match.removeprefix("./") for match in matches_of(candidate, takes, root)}
            if name in matches:
                pattern, taken = candidate, matches
            if name in matches and matches <= wanted:
                break
        patterns += [pattern] if name in left else []
        left -= taken
    return patterns


def _candidates(name: str, wanted: set[str], root: Path) -> Iterator[tuple[str, ...]]:
    """The widest first: `plugins/*/skills/*`, and then `plugins/a/skills/*`."""
    parts = name.split("/")
    if name == "." or (len(parts) == 1 and not is_skill(root / name)):
        return
    above = [glob.escape(part) for part in parts[:-1]]
    varying = set[int]()
    for other in (other.split("/")[:-1] for other in wanted):
        differing = [i for i, pair in enumerate(zip(parts, other)) if pair[0] != pair[1]]
        if len(other) == len(above) and len(differing) == 1:
            varying.add(differing[0])
    if len(above) > 2 and above[-1] == "skills":  # so that a new plugin is taken too
        varying.add(len(above) - 2)
    for index in sorted(varying):
        yield (*above[:index], "*", *above[index + 1 :], "*")
    yield (*above, "*")
