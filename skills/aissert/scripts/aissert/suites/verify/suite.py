"""What to verify: a verify.json, or just a folder."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from .package import ENTRY, Package, files_under, find_packages, find_plugins
from .probes import CEILINGS, GATED_RATES
from .scripts.cases import ScriptCase
from .scripts.parse import parse_cases
from .static.declared import Declared, parse_declared
from .waivers import Waiver, parse_waivers

FILE = "verify.json"
_MISNAMED = re.compile(r"verify\.(json[c5]?|ya?ml)(\.txt|\.json)?", re.IGNORECASE)


@dataclass(frozen=True)
class VerifySuite:
    """A loaded suite. `outputs` are the paths that the run writes, which no package includes.

    `inner` are the suites of its skills and plugins. `skipped` are others that lie near.
    """

    source: Path
    folder: Path
    outputs: Collection[Path]
    packages: tuple[Package, ...]
    plugins: tuple[Path, ...]
    declared: Mapping[str, Declared] = field(default_factory=dict)
    cases: tuple[ScriptCase, ...] = ()
    gates: Mapping[str, Fraction] = field(default_factory=dict)
    inner: tuple[VerifySuite, ...] = ()
    skipped: tuple[Path, ...] = ()
    waivers: tuple[Waiver, ...] = ()


def bound_name(rate: str) -> str:
    return f"{'max' if rate in CEILINGS else 'min'}_{rate}"


def load_suite(path: Path, outputs: Collection[Path]) -> VerifySuite:
    source = path.resolve()
    if path.name == ENTRY and path.is_file():
        source = path.parent.resolve()
    if (source / FILE).is_file():
        source /= FILE
    if not source.exists():
        raise AissertError(f"{shown(path)}: no such file or folder. Check the path.")
    suite = _load(source, outputs)
    parts = dict.fromkeys((*suite.plugins, *(package.folder for package in suite.packages)))
    folders = [folder for folder in parts if suite.folder in folder.parents]
    for folder in (source, *folders) if source.is_dir() else folders:
        _refuse_misnamed(folder)
    inner = tuple(_load(f / FILE, outputs) for f in folders if (f / FILE).is_file())
    run = [source, *(own.source for own in inner)]
    near = {file for package in suite.packages for file in package.files}
    with suppress(OSError):  # a folder that is no part of any skill may be locked
        near.update(files_under(suite.folder, outputs))
    suites = [f for f in near if f.name.lower() == FILE and not any(map(f.samefile, run))]
    return replace(suite, inner=inner, skipped=tuple(sorted(suites)))


def _refuse_misnamed(folder: Path) -> None:
    """Only the static checks would run, and pass."""
    for name in () if (folder / FILE).is_file() else sorted(os.listdir(folder)):
        if _MISNAMED.fullmatch(name):
            raise AissertError(
                f"{shown(folder / name)}: would not be run. Name it {FILE}, and write it in JSON; "
                "or, if it is no suite, give it another name."
            )


def _load(source: Path, outputs: Collection[Path]) -> VerifySuite:
    if source.is_dir():
        packages = tuple(find_packages(source, outputs))
        return VerifySuite(source, source, outputs, packages, tuple(find_plugins(source)))
    diagnostics = Diagnostics()
    suite = _parse(Fields(read_json(source), shown(source), diagnostics), source, outputs)
    diagnostics.raise_all()
    return suite


def _parse(fields: Fields, source: Path, outputs: Collection[Path]) -> VerifySuite:
    folder = source.parent
    packages: dict[str, Package] = {}
    plugins, declared = [], {}
    for entry, key in _skill_entries(fields):
        place = Path(os.path.normpath(folder / entry.text(key, key == "path").replace("\\", "/")))
        place = place.parent if place.name == ENTRY else place
        wishes = parse_declared(entry.object("static"), folder)
        with collecting(fields.diagnostics.errors):
            for package in find_packages(place, outputs):
                if packages.setdefault(package.name, package) is not package:
                    entry.fail(key, f'"{package.name}" is given twice. Keep one.')
                declared[package.name] = wishes
            plugins += find_plugins(place)
        if entry is not fields:
            entry.warn_of_unknown_keys()
    cases = parse_cases(fields.objects("cases"), folder, list(packages.values()))
    gates = _parse_gates(fields.object("gates"))
    waivers = tuple(parse_waivers(fields))
    fields.text("description")
    fields.warn_of_unknown_keys()
    found = tuple(packages.values())
    return VerifySuite(
        source, folder, outputs, found, tuple(plugins), declared, cases, gates, waivers=waivers
    )


def _skill_entries(fields: Fields) -> list[tuple[Fields, str]]:
    """Each object that names a skill, and the key under which it does."""
    if not fields.has("skills"):
        return [(fields, "skill")]
    for key in ("skill", "static"):
        if fields.has(key):
            fields.fail(key, 'cannot stand beside "skills". Move it into that list.')
    return [(entry, "path") for entry in fields.objects("skills", True)]


def _parse_gates(fields: Fields) -> dict[str, Fraction]:
    gates = {}
    for rate in GATED_RATES:
        given = [v for key in (rate, bound_name(rate)) if (v := fields.ratio(key)) is not None]
        if len(given) > 1:
            fields.fail(rate, f'is also given as "{bound_name(rate)}". Keep one.')
        if given:
            gates[rate] = given[0]
    fields.warn_of_unknown_keys()
    return gates
