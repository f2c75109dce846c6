"""Which static checks apply. One that would have nothing to look at is not planned."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from ..package import Package, files_under, has_manifests
from ..probes import CLAIM_RATE, SCHEMA_RATE, STATIC, Observation, Probe, ProbeLabel
from . import demands, files, header
from .declared import Declared
from .links import check_links
from .manifests import check_manifests

CAPABILITY = "capability"
_PLUGIN_PARTS = {
    *(".claude-plugin", ".codex-plugin", ".mcp.json"),
    *("agents", "commands", "hooks", "scripts"),
}


def _probe(
    skill: str, name: str, expected: str, look: Callable[[], Observation], rate: str = ""
) -> Probe:
    return Probe(ProbeLabel(f"{skill}/static/{name}", skill, STATIC, expected, rate), look)


def _on(
    package: Package,
    name: str,
    expected: str,
    check: Callable[..., Observation],
    *of: object,
    rate: str = "",
) -> Probe:
    return _probe(package.name, name, expected, partial(check, package, *of), rate)


def plan_skill(package: Package, declared: Declared) -> Iterator[Probe]:
    probe = partial(_on, package)
    yield probe(
        "frontmatter", "the header follows the spec", header.check_frontmatter, rate=SCHEMA_RATE
    )
    yield probe("name", "the name is valid, and the folder's", header.check_name)
    yield probe("description", "the description is whole, and fits", header.check_description)
    yield probe("links", "each file that SKILL.md links to exists", check_links)
    yield from _plan_files(package.name, package.files)
    yield from plan_declared(package, declared)


def plan_plugin(root: Path, label: str, outputs: Collection[Path]) -> Iterator[Probe]:
    name, look = f"plugin:{label}", partial(check_manifests, root)
    if has_manifests(root):
        yield _probe(name, "manifests", "the manifests are sound, and agree", look, SCHEMA_RATE)
    found = files_under(root, outputs)
    yield from _plan_files(
        name, [f for f in found if f.relative_to(root).parts[0] in _PLUGIN_PARTS]
    )


def _plan_files(skill: str, found: Sequence[Path]) -> Iterator[Probe]:
    if scripts := list(filter(files.language_of, found)):
        yield _probe(skill, "scripts", "each script parses", partial(files.check_scripts, scripts))
    if data := list(filter(files.is_json, found)):
        look = partial(files.check_json, data)
        yield _probe(skill, "json", "each JSON file parses", look, SCHEMA_RATE)
    yield _probe(skill, "secrets", "no file holds a secret", partial(files.check_secrets, found))


def plan_declared(package: Package, declared: Declared) -> Iterator[Probe]:
    probe = partial(_on, package)
    if names := declared.files:
        yield probe("files", f"it has {', '.join(names)}", demands.check_files, names)
    if names := declared.sections:
        yield probe(
            "sections", f"it has sections {', '.join(names)}", demands.check_sections, names
        )
    for check in declared.schemas:
        yield probe(
            f"schema/{check.id}", check.description, demands.check_schema, check, rate=SCHEMA_RATE
        )
    if names := declared.tools:
        yield probe("tools", f"it defines {', '.join(names)}", demands.check_tools, declared)
    if declared.write_tools or declared.tools_file:
        expected = "each tool that writes needs a confirmation"
        yield probe("write-tools", expected, demands.check_write_tools, declared)
    if names := declared.forbidden_claims:
        yield probe(
            "claims", "it makes no forbidden claim", demands.check_claims, names, rate=CLAIM_RATE
        )
    for capability in declared.capabilities:
        name, phrases = f"{CAPABILITY}/{capability.id}", capability.any_of
        expected = "it says " + " or ".join(f'"{phrase}"' for phrase in phrases)
        yield probe(name, expected, demands.check_capability, phrases)
