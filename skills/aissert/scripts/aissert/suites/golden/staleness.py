"""Whether a recording still speaks for the set and the skill as they are now."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...core.bundle import bundled
from ...core.errors import AissertError
from ...core.files import shown
from ...core.report import Notice
from ...core.request import SUPPLIED
from ...core.skill import Skill
from ...formats.fields import Diagnostics
from ...grading.prompts import judge_systems, prompts_hash
from ...grading.replies import brief
from ..canary.lines import load_canary
from .load import GoldenSet
from .spec import Spec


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


def what_changed(spec: Spec, golden: GoldenSet | None, skill: Skill | None) -> list[str]:
    changes = []
    if golden and golden.hash != spec.hashes.get("set"):
        listed = changes_in(spec.hashes.get("items", {}), golden.item_hashes)
        changes.append(f"{shown(golden.folder)}: the golden set has changed ({listed})")
    if golden:
        changes += (f"{shown(golden.folder)}: {what}" for what in _other_changes(spec, golden))
    if skill and spec.hashes.get("skill") not in (None, skill.hash):
        listed = changes_in(spec.skill_files, skill.files)
        changes.append(f"{shown(skill.root)}: the skill has changed ({listed})")
    return [f"{change}, so the recording is stale." for change in changes]


def _other_changes(spec: Spec, golden: GoldenSet) -> Iterator[str]:
    scripts = golden.script_hashes
    edits = (changes_in(files, scripts.get(item, {})) for item, files in spec.scripts.items())
    for listed in dict.fromkeys(filter(None, edits)):
        yield f"a file that an oracle runs has changed ({listed})"
    for key, model in moved_pins(spec, golden).items():
        before, now = (name or "not set" for name in (spec.pins[key], model))
        yield f'the manifest\'s "{key}" was {before}, and is {now}'


def moved_pins(spec: Spec, golden: GoldenSet) -> dict[str, str]:
    """The manifest's models that have changed, unless to the one that the run used anyway."""
    used = {"judge_model": spec.judge.model}
    if spec.target.backend != SUPPLIED:
        used = {"model": spec.target.model, **used}
    now = golden.pins
    return {
        key: now[key] for key in used if now[key] not in (spec.pins.get(key, now[key]), used[key])
    }


def newer_checks(spec: Spec, own_canary: Path | None) -> list[Notice]:
    """Warnings only: the recording was sound under the prompts and the canary of its day."""
    newer = []
    with suppress(AissertError):  # a copy without prompts can still score
        if prompts_hash(judge_systems()) != spec.hashes.get("prompts"):
            newer.append("prompts have")
        if spec.canary and not spec.mutation:
            diagnostics = Diagnostics()
            canary = load_canary(own_canary or bundled("canary"), diagnostics)
            if not diagnostics.errors and canary.hash != spec.hashes.get("canary"):
                newer.append("canary has")
    return [
        Notice("stale", f"The {what} changed since this run. Record again when convenient.")
        for what in newer
    ]
