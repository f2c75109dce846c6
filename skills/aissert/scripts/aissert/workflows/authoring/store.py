"""A golden set's folder, as the commands that write to it see it."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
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
from ...grading.metrics import CORE_RATES, RATES
from ...grading.replies import brief
from ...suites.golden.load import SCHEMA_VERSIONS, GoldenSet, load_golden
from .draft import CRITERION, FACT, FORBIDDEN, Draft
from .places import SkillPlace, is_set

THRESHOLDS = {RATES["precision"].gate_key: Decimal("0.8"), RATES["recall"].gate_key: Decimal("0.7")}
_UNSET = dict.fromkeys(CORE_RATES, Fraction())
SAMPLE = Draft(
    place="",
    id="sample",
    snapshot="Replace this with a real request. The 9:40 ferry is cancelled; take the bus.",
    statements=[
        (FACT, "The 9:40 ferry is cancelled."),
        (CRITERION, "Suggests another way to travel."),
        (FORBIDDEN, "The bus is cancelled."),
    ],
).to_json()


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
        golden = load_golden(self.folder, diagnostics, _UNSET)
        diagnostics.raise_errors()
        return golden

    def read(self, item_id: str) -> dict[str, Any]:
        """The file's own keys, known or not, of an item that `load` has passed."""
        return dict(read_json(self.path(item_id)))

    def save(self, item: dict[str, Any]) -> None:
        write(self.path(item["id"]), to_json(item))

    def create(self, target: SkillPlace, owner: str) -> None:
        place = {"target_path": relative(target.folder, self.folder)} if target.folder else {}
        manifest = {
            "schema_version": SCHEMA_VERSIONS[-1],
            "target_skill": target.name,
            **place,
            "set_version": "1.0.0",
            **({"owner": owner} if owner else {}),
            "defaults": {},
        }
        write(self.manifest, to_json(manifest))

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
        sample = self.path(SAMPLE["id"])
        if drafts and sample.is_file() and read_json(sample) == SAMPLE:
            sample.unlink()
            self.notes.append("The sample item, which was unchanged, is removed.")
            self._remove_starting_thresholds()
        for draft in drafts:
            for name, data in draft.attachments.items():
                write(self.folder / name, data)
            write(self.folder / "items" / f"{draft.id}.json", to_json(draft.to_json()))

    def _remove_starting_thresholds(self) -> None:
        """Remove the sample's thresholds, since the new items may have no facts."""
        manifest = read_json(self.manifest)
        if manifest.get("defaults") == THRESHOLDS:
            write(self.manifest, to_json({**manifest, "defaults": {}}))

    def add_thresholds(self) -> None:
        """Add starting thresholds, once there are facts: a gate with nothing to measure fails."""
        manifest = read_json(self.manifest)
        defaults = manifest.get("defaults") or {}
        lacking = {key: value for key, value in THRESHOLDS.items() if defaults.get(key) is None}
        if lacking and any(item.facts for item in self.load().items):
            write(self.manifest, to_json({**manifest, "defaults": {**defaults, **lacking}}))
            self.notes.append(f"{shown(self.manifest)} has starting thresholds; adjust them.")

    def check(self, name: str) -> None:
        """Refuse to add to a set that is broken, or that tests another skill than `name`."""
        if not is_set(self.folder):
            return
        diagnostics = Diagnostics()
        golden = load_golden(self.folder, diagnostics, _UNSET)
        if self.paths() or not golden.target_skill:
            diagnostics.raise_errors()
        if name and name.rpartition(":")[2] != golden.target_skill.rpartition(":")[2]:
            raise AissertError(
                f'{shown(self.manifest)}: target_skill: is "{golden.target_skill}", not "{name}". '
                "Give another folder."
            )
