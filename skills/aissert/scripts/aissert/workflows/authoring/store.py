"""A golden set's folder, as the commands that write to it see it."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...core.bundle import is_bundled
from ...core.errors import AissertError
from ...core.files import relative, shown, to_json, write
from ...formats.fields import Diagnostics
from ...formats.jsonfile import read_json
from ...formats.text import files_in
from ...grading.items import Item
from ...grading.metrics import CORE_RATES, RATES, SHORT_KEYS
from ...grading.replies import brief
from ...suites.cases.draft import Draft
from ...suites.golden.load import SCHEMA_VERSIONS, GoldenSet, load_set
from .kinds import KINDS, SAMPLE_ID
from .places import SkillPlace, is_set, is_skill

_STARTING = {"min_precision": Decimal("0.8"), "min_recall": Decimal("0.7")}
_LONG_KEYS = {key: RATES[name].gate_key for key, name in SHORT_KEYS.items()}
_GATES_OPTIONAL_FROM = 7
_UNSET = dict.fromkeys(CORE_RATES, Fraction())


class Store:
    """Reads and writes a set's files. `notes` tell of changes that the user did not ask for."""

    def __init__(self, folder: Path) -> None:
        if is_bundled(folder):
            raise AissertError(f"{shown(folder)}: is aissert's own example. Give another folder.")
        if folder.is_file():
            raise AissertError(f"{shown(folder)}: is a file. Give the golden set's folder.")
        self.folder, self.manifest = folder, folder / "manifest.json"
        self.notes: list[str] = []

    def paths(self) -> dict[str, Path]:
        """The item files, by id."""
        items = self.folder / "items"
        found = files_in(items, [".json"]) if items.is_dir() else []
        return {unicodedata.normalize("NFC", path.stem): path for path in found}

    def path(self, item_id: str) -> Path:
        usual = self.folder / "items" / f"{item_id}.json"
        return usual if usual.exists() else self.paths().get(item_id, usual)

    def load(self) -> GoldenSet:
        """The set, whose thresholds may be left for `add_thresholds` to give."""
        diagnostics = Diagnostics()
        golden = load_set(self.folder, diagnostics, _UNSET)
        diagnostics.raise_errors()
        return golden

    def read(self, item_id: str) -> dict[str, Any]:
        """The file's own keys, known or not, of an item that `load` has passed."""
        return dict(read_json(self.path(item_id)))

    def save(self, item: dict[str, Any]) -> None:
        write(self.path(item["id"]), to_json(item))

    def create(self, target: SkillPlace, owner: str, keys: Mapping[str, Any]) -> None:
        place = {"target_path": relative(target.folder, self.folder)} if target.folder else {}
        manifest = {
            "schema_version": SCHEMA_VERSIONS[-1],
            "target_skill": target.name,
            **place,
            "set_version": "1.0.0",
            **({"owner": owner} if owner else {}),
            **(keys or {"defaults": {}}),
        }
        write(self.manifest, to_json(manifest))

    def record_sources(self, sources: Sequence[Path]) -> None:
        """Note where the items came from, so that no skill is shown those files."""
        manifest, own = read_json(self.manifest), self.folder.resolve()
        apart = (p for p in sources if not (is_skill(p) or own.is_relative_to(p.resolve())))
        known = manifest.get("imported_from") or []
        if new := [name for name in {relative(p, own): None for p in apart} if name not in known]:
            write(self.manifest, to_json({**manifest, "imported_from": [*known, *new]}))

    def refuse_clashes(self, drafts: Sequence[Draft]) -> None:
        taken = {name.casefold() for name in self.paths()}
        there = [f"items/{draft.id}.json" for draft in drafts if draft.id.casefold() in taken]
        for name, data in (file for draft in drafts for file in draft.attachments.items()):
            path = self.folder / name
            if path.exists() and not (path.is_file() and path.read_bytes() == data):
                there.append(name)
        if there:
            raise AissertError(
                f"{shown(self.folder)}: holds {brief(there)} already, and nothing is overwritten. "
                "Give another --out, or remove those files."
            )

    def add(self, drafts: Sequence[Draft]) -> None:
        """Write new items, in place of the sample of `golden init` if nobody has changed that."""
        for draft in drafts:
            for name, data in draft.attachments.items():
                write(self.folder / name, data)
            write(self.folder / "items" / f"{draft.id}.json", to_json(draft.to_json()))
        path = self.path(SAMPLE_ID)
        sample = read_json(path) if drafts and path.is_file() else {}
        if any(sample == kind.sample for kind in KINDS.values()):
            path.unlink()
            self.notes.append("The sample item, which was unchanged, is removed.")
            if "output_files" in sample:
                self.notes.append('Give each item "output_files", or only its message is judged.')
            if not _has_facts(self.load().items):
                self._remove_starting_thresholds()

    def _remove_starting_thresholds(self) -> None:
        """Remove those that came with the sample's facts, unless somebody has changed them."""
        manifest = read_json(self.manifest)
        starting = [*_STARTING.items(), *((_LONG_KEYS[k], v) for k, v in _STARTING.items())]
        defaults = manifest.get("defaults") or {}
        kept = {key: value for key, value in defaults.items() if (key, value) not in starting}
        if kept != defaults:
            write(self.manifest, to_json({**manifest, "defaults": kept}))

    def add_thresholds(self, before: Sequence[Item]) -> None:
        """Add starting thresholds, once there are facts: a gate with nothing to measure fails.

        Where they are optional, a set that had facts in its items `before` does without by choice.
        """
        golden, manifest = self.load(), read_json(self.manifest)
        are_optional = golden.schema_version >= _GATES_OPTIONAL_FROM
        if not _has_facts(golden.items) or (are_optional and _has_facts(before)):
            return
        defaults = manifest.get("defaults") or {}
        lacking = {
            key if are_optional else _LONG_KEYS[key]: value
            for key, value in _STARTING.items()
            if defaults.get(_LONG_KEYS[key]) is None
            and not (are_optional and defaults.get(key) is not None)
        }
        if lacking:
            write(self.manifest, to_json({**manifest, "defaults": {**defaults, **lacking}}))
            self.notes.append(f"{shown(self.manifest)} has starting thresholds; adjust them.")

    def check(self, name: str) -> None:
        """Refuse to add to a set that is broken, or that tests another skill than `name`."""
        if not is_set(self.folder):
            return
        diagnostics = Diagnostics()
        golden = load_set(self.folder, diagnostics, _UNSET)
        if self.paths() or not golden.target_skill:
            diagnostics.raise_errors()
        if name and name.rpartition(":")[2] != golden.target_skill.rpartition(":")[2]:
            raise AissertError(
                f'{shown(self.manifest)}: target_skill: is "{golden.target_skill}", not "{name}". '
                "Give another folder."
            )


def _has_facts(items: Sequence[Item]) -> bool:
    return any(item.facts for item in items)
