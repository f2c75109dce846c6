"""Whether a recording still speaks for the set and the skill as they are now."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.bundle import bundled
from ...core.errors import AissertError
from ...core.evidence import Evidence
from ...core.files import shown
from ...core.report import Notice
from ...core.request import SUPPLIED
from ...core.skill import Skill
from ...core.skill_reads import changed_reads, files_read
from ...formats.fields import Diagnostics
from ...grading.prompts import judge_systems, prompts_hash
from ...grading.replies import brief
from ...runs.exchange import Exchange
from ..canary.lines import load_canary
from ..file_tree import once_a_look
from .load import GoldenSet
from .spec import Spec

_FIRST_MOUNTS = ("plugin", "plugins/0", ".agents")  # where older runs gave an agent the plugin


def item_changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, list[str]]:
    return {
        "added": [item for item in after if item not in before],
        "changed": [item for item in after if before.get(item, after[item]) != after[item]],
        "removed": [item for item in before if item not in after],
    }


def changes_in(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """As in "a added; b changed". Empty if the hashes are the same."""
    changes = item_changes(before, after)
    return brief([f"{name} {how}" for how, names in changes.items() for name in names])


def skill_changes(recorded: Mapping[str, str], skill: Skill) -> str:
    """Among the files that count now. An older run lists its whole plugin, each file as it lay."""
    counted = {n: h for n, h in recorded.items() if n in skill.files or skill.inputs.covers(n)}
    now = {
        name: counted[name] if counted.get(name) == skill.contents.mounted[name] else mark
        for name, mark in skill.files.items()
    }
    return changes_in(counted, now)


def is_same_skill(spec: Spec, skill: Skill) -> bool:
    """Whether the run was made with the skill as it is now, or with none."""
    is_known = spec.hashes.get("skill") in (None, skill.hash)
    return is_known or not skill_changes(spec.skill_files, skill)


def with_reads(evidence: Evidence, spec: Spec, skill: Skill) -> Evidence:
    """An older trial did not note what it read. Its calls show it, and its run has the hashes."""
    if evidence.skill_reads or not (skill.plugin and evidence.tool_calls):
        return evidence
    reads = {}
    for files in (spec.skill_files, *(former["files"] for former in spec.former_skills.values())):
        for place in _FIRST_MOUNTS:
            for name in files_read(evidence.tool_calls, skill, place, files):
                is_key = name in skill.contents.whole and name not in skill.contents.mounted
                if not (is_key or name in skill.files):
                    reads[name] = files[name]
    return replace(evidence, skill_reads={skill.plugin: reads}) if reads else evidence


def outdated_reads(exchange: Exchange, spec: Spec, skill: Skill) -> list[str]:
    """The changes to the files that a trial of this run read."""
    if exchange.slot.variant not in ("", *spec.models) or not exchange.evidence:
        return []
    return changed_reads(with_reads(exchange.evidence, spec, skill), [skill])


def reads_stale(place: Path, changes: Iterable[str]) -> list[str]:
    listed = brief(list(dict.fromkeys(changes)))
    cause = f"{shown(place)}: a file that the skill read has changed ({listed})"
    return [f"{cause}, so the recording is stale."] if listed else []


def what_changed(
    spec: Spec, golden: GoldenSet | None, skill: Skill | None, exchanges: Iterable[Exchange] = ()
) -> list[str]:
    changes = []
    if golden and golden.hash != spec.hashes.get("set"):
        listed = changes_in(spec.hashes.get("items", {}), golden.item_hashes)
        changes.append(f"{shown(golden.folder)}: the golden set has changed ({listed})")
    if golden:
        changes += (f"{shown(golden.folder)}: {what}" for what in _other_changes(spec, golden))
    if skill and not is_same_skill(spec, skill):
        listed = skill_changes(spec.skill_files, skill)
        changes.append(f"{shown(skill.root)}: the skill has changed ({listed})")
    stale = [f"{change}, so the recording is stale." for change in changes]
    if skill:
        read = (change for e in exchanges for change in outdated_reads(e, spec, skill))
        stale += reads_stale(skill.root, read)
    return stale


def _other_changes(spec: Spec, golden: GoldenSet) -> Iterator[str]:
    scripts = golden.script_hashes
    edits = (changes_in(files, scripts.get(item, {})) for item, files in spec.scripts.items())
    for listed in dict.fromkeys(filter(None, edits)):
        yield f"a file that an oracle or a server runs has changed ({listed})"
    owner = golden.config.name if golden.config else "the manifest"
    for key, model in moved_pins(spec, golden).items():
        before, now = (name or "not set" for name in (spec.pins[key], model))
        yield f'{owner}\'s "{key}" was {before}, and is {now}'


def moved_pins(spec: Spec, golden: GoldenSet) -> dict[str, str]:
    """The manifest's models that have changed, unless to the one that the run used anyway."""
    used = {"judge_model": spec.judge.model}
    if spec.target.backend != SUPPLIED:
        used = {"model": spec.target.model, **used}
    now = golden.pins
    return {
        key: now[key] for key in used if now[key] not in (spec.pins.get(key, now[key]), used[key])
    }


@once_a_look
def _prompts_hash(_: Path) -> str:
    return prompts_hash(judge_systems())


@once_a_look
def _canary_hash(path: Path) -> str:
    """Empty if it is broken."""
    diagnostics = Diagnostics()
    canary = load_canary(path, diagnostics)
    return "" if diagnostics.errors else canary.hash


def newer_checks(spec: Spec, own_canary: Path | None) -> list[Notice]:
    """Warnings only: the recording was sound under the prompts and the canary of its day."""
    newer = []
    with suppress(AissertError):  # a copy without prompts can still score
        if _prompts_hash(bundled("agents")) != spec.hashes.get("prompts"):
            newer.append("prompts have")
        if spec.canary and not spec.mutation:
            now = _canary_hash(own_canary or bundled("canary"))
            if now and now != spec.hashes.get("canary"):
                newer.append("canary has")
    return [
        Notice("stale", f"The {what} changed since this run. Record again when convenient.")
        for what in newer
    ]
