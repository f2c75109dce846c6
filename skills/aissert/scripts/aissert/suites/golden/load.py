"""Loads a golden set from its folder or a skill's cases, and finds the skill it tests."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from ...core.bundle import is_in_plugin
from ...core.digest import digest
from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...core.skill import Skill
from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from ...formats.text import files_in, read_text
from ...grading.grounding import can_ground
from ...grading.items import FINAL, OUTPUTS, Grounding, Item
from ...grading.metrics import NEW_RATES, RATES, SHORT_KEYS
from ..agent_config import parse_agent_config
from ..command_files import command_files
from ..skill_files import load_skill
from ..skill_search import find_installed
from .gates import with_core_gates, with_some_gate
from .in_place import is_skill_or_cases, read_in_place
from .items import NO_FILE_NAME, ItemDefaults, parse_grounding, parse_item

SCHEMA_VERSIONS = (4, 5, 6, 7)
_LATEST = SCHEMA_VERSIONS[-1]
_NEEDS_LATEST = f'It needs "schema_version": {_LATEST} in the manifest.'
_NOT_READ = (".jsonl", ".ndjson", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".csv", ".txt", "")
_NEW_IN_MANIFESTS = ("output", "setup")
_NEW_IN_ITEMS = (*_NEW_IN_MANIFESTS, "output_files", "split", "turns", "user")
_NEW_GATES = (*SHORT_KEYS, *(RATES[name].gate_key for name in NEW_RATES))


@dataclass(frozen=True)
class GoldenSet:
    """`folder` is what loads it again: the set's folder, the skill's, or a file of cases.

    `sources` are the files and folders that hold its answers. A set that is read from a skill's
    own `cases` has its settings from a `config`, if any, and `default_gates` that nobody chose.
    """

    folder: Path
    schema_version: int
    target_skill: str
    target_path: str
    set_version: str
    grounding: Grounding
    model: str
    judge_model: str
    thresholds: Mapping[str, Fraction]
    items: tuple[Item, ...]
    sources: tuple[Path, ...] = ()
    cases: Path | None = None
    config: Path | None = None
    default_gates: tuple[str, ...] = ()

    @property
    def suite(self) -> Path:
        """What `${SUITE}` stands for."""
        return (self.config.parent if self.config else self.folder).resolve()

    def place_of(self, item: Item | None = None) -> str:
        """Where a message finds an item or, with none, the skill's name."""
        if self.cases:
            return f"{shown(self.cases)}: {item.id}" if item else shown(self.cases)
        if item:
            return f"{shown(self.folder / 'items' / item.id)}.json"
        return f"{shown(self.folder / 'manifest.json')}: target_skill"

    @property
    def item_hashes(self) -> dict[str, str]:
        return {item.id: item.hash for item in self.items}

    @property
    def script_hashes(self) -> dict[str, dict[str, str]]:
        """By item: of the set's files that its oracles and its servers run."""
        folder = self.suite
        hashes = {
            item.id: {
                **item.agent_config.server_files,
                **command_files(item.capture.commands, folder),
            }
            for item in self.items
        }
        return {item: files for item, files in hashes.items() if files}

    @property
    def pins(self) -> dict[str, str]:
        """The models that the manifest names, by its keys."""
        return {"model": self.model, "judge_model": self.judge_model or self.model}

    @property
    def hash(self) -> str:
        return digest(self.item_hashes)


def load_golden(
    folder: Path, diagnostics: Diagnostics, fallbacks: Mapping[str, Fraction] | None = None
) -> GoldenSet:
    """As much of the set as can be read. It is fit for use only if `diagnostics` gains no error.

    `folder` may also be a skill's folder, its SKILL.md, or its cases. A manifest may leave out a
    threshold that `fallbacks` has.
    """
    if _is_a_set(folder) or not is_skill_or_cases(folder):
        return load_set(folder, diagnostics, fallbacks)
    own = read_in_place(folder, diagnostics, _sets_near(folder))
    settings = own.settings
    return GoldenSet(
        folder=own.place,
        schema_version=_LATEST,
        target_skill=own.skill,
        target_path=str(own.skill_folder.resolve()) if own.skill_folder else "",
        set_version="",
        grounding=settings.defaults.grounding,
        model=settings.model,
        judge_model=settings.judge_model,
        thresholds=own.thresholds,
        items=own.items,
        sources=own.sources,
        cases=own.cases,
        config=settings.file,
        default_gates=tuple(name for name in own.thresholds if name not in settings.thresholds),
    )


def _is_a_set(path: Path) -> bool:
    """Or one of its files. A skill may have a manifest.json or items/ of its own."""
    if path.is_file():
        is_item = path.parent.name == "items" and _is_a_set(path.parent.parent)
        return is_item or (path.name == "manifest.json" and _is_a_set(path.parent))
    manifest = path / "manifest.json"
    if (path / "SKILL.md").is_file():
        return manifest.is_file() and "target_skill" in read_text(manifest)
    return manifest.exists() or (path / "items").is_dir()


def load_set(
    folder: Path, diagnostics: Diagnostics, fallbacks: Mapping[str, Fraction] | None = None
) -> GoldenSet:
    """As `load_golden`, for a folder with a manifest only."""
    if not (folder / "manifest.json").exists() and not (folder / "items").is_dir():
        cause = "has no manifest.json" if folder.is_dir() else "is not a folder"
        raise AissertError(
            f"{shown(folder)}: {cause}. Give the golden set's folder, "
            f"which holds manifest.json and items/, or a skill's.{_sets_near(folder)}"
        )
    if is_in_plugin(folder):
        diagnostics.warnings.append(
            f"{shown(folder)}: is inside aissert's own folder, which every install copies, "
            "ignored files too. Move real data elsewhere."
        )
    path = folder / "manifest.json"
    manifest = Fields({}, shown(path), Diagnostics())  # stands in, silently, for an unreadable one
    with collecting(diagnostics.errors):
        manifest = Fields(read_json(path), shown(path), diagnostics)
    version = _version(manifest)
    if is_latest := version == _LATEST:
        # The same lists, so the caller sees what is noted; but its other files stay lenient.
        diagnostics = manifest.diagnostics = replace(diagnostics, strict=True)
    gates = manifest.object("defaults")
    if not is_latest:
        _set_aside(manifest, _NEW_IN_MANIFESTS)
        _set_aside(gates, _NEW_GATES)
    for key in ("owner", "review_by"):
        manifest.text(key)
    manifest.has("notes")
    defaults = _item_defaults(manifest, folder, is_latest)
    items = _load_items(folder / "items", defaults, diagnostics, is_latest)
    read_gates = with_some_gate if is_latest else with_core_gates
    golden = GoldenSet(
        folder=folder,
        schema_version=version,
        target_skill=manifest.text("target_skill", True),
        target_path=manifest.text("target_path"),
        set_version=manifest.text("set_version"),
        grounding=defaults.grounding,
        model=manifest.text("model"),
        judge_model=manifest.text("judge_model"),
        thresholds=read_gates(gates, items, fallbacks or {}),
        items=items,
        sources=(folder, *(folder / name for name in manifest.texts("imported_from"))),
    )
    manifest.warn_of_unknown_keys()
    return golden


def _sets_near(path: Path) -> str:
    """People give a set's manifest, one of its items, or the folder that holds their sets."""
    above = list(path.parents)[:2] if path.exists() else []
    near = [*above, *sorted(path.glob("*/"))]
    sets = [
        shown(folder)
        for folder in near
        if os.path.isfile(folder / "manifest.json") and os.path.isdir(folder / "items")
    ]
    return f" Did you mean {' or '.join(sets)}?" if sets else ""


def _version(manifest: Fields) -> int:
    version = manifest.integer("schema_version", 0, True)
    if version is not None and version not in SCHEMA_VERSIONS:
        mend = "Update aissert" if version > _LATEST else f"Convert the set to version {_LATEST}"
        reads = f"{SCHEMA_VERSIONS[0]} to {_LATEST}"
        manifest.fail("schema_version", f"is {version}, and this aissert reads {reads}. {mend}.")
    return version or 0


def _set_aside(fields: Fields, newer_keys: Sequence[str]) -> None:
    """An older schema ignores them, as it ignores any key that it does not know."""
    for key in newer_keys:
        if fields.data.pop(key, None) is not None:
            fields.warn(key, f"is not a known key, and has no effect. {_NEEDS_LATEST}")


def _item_defaults(manifest: Fields, folder: Path, is_latest: bool) -> ItemDefaults:
    grounding = parse_grounding(manifest)
    if is_latest:
        grounding = replace(grounding, every_item=manifest.has("grounding"))
    elif grounding.every_item:
        manifest.fail("grounding", f"is a list. {_NEEDS_LATEST}")
    agent_config = parse_agent_config(manifest, AgentConfig(), folder)
    output = manifest.choice("output", OUTPUTS) or FINAL
    return ItemDefaults(agent_config, grounding, output, has_turns=is_latest)


def _load_items(
    folder: Path, defaults: ItemDefaults, diagnostics: Diagnostics, is_latest: bool
) -> tuple[Item, ...]:
    paths = files_in(folder, [".json"]) if folder.is_dir() else []
    if not paths:
        diagnostics.errors.append(f"{shown(folder)}: holds no item. Add a file items/<id>.json.")
    items: dict[str, Item] = {}
    for path in paths:
        with collecting(diagnostics.errors):
            fields = Fields(read_json(path), shown(path), diagnostics)
            _set_aside(fields, () if is_latest else _NEW_IN_ITEMS)
            item = parse_item(fields, defaults, folder.parent)
            if item.has_claims_judged and not can_ground(item):
                fields.warn(
                    "reference",
                    f"holds nothing of the grounding ({item.grounding.name}), so no claim can be "
                    'supported. Add it, or add a source to "grounding" in the manifest.',
                )
            if item.id in items:
                fields.fail("id", f'"{item.id}" is a duplicate. Give each item its own id.')
            elif item.id and not NO_FILE_NAME.search(item.id) and _differ(item.id, path.stem):
                fields.fail("id", f'is "{item.id}", unlike the file\'s name. Make them the same.')
            if item.id:
                items.setdefault(item.id, item)
    for stray in files_in(folder, _NOT_READ) if paths else []:
        diagnostics.warnings.append(
            f"{shown(stray)}: is not read. Each item is a file items/<id>.json."
        )
    return tuple(items.values())


def _differ(*names: str) -> bool:
    return len({unicodedata.normalize("NFC", name) for name in names}) > 1


def find_target(
    golden: GoldenSet, name: str | None, file: Path | None, project: Path = Path()
) -> Skill | None:
    """The skill to test, or None if nothing says where it is and it is not installed."""
    where, wanted = golden.place_of(), golden.target_skill.rpartition(":")[2]
    if golden.cases and (file or (name and not golden.target_path)):
        path = file or find_installed(name or "", project)
        return load_skill(path, "", golden.sources) if path else None
    if not wanted:
        return None
    if name and name.rpartition(":")[2] != wanted:
        raise AissertError(
            f'{where}: is "{golden.target_skill}", but the run asks for "{name}". '
            "Use that skill's own golden set, or leave the name out."
        )
    path = file or _declared_target(golden) or find_installed(name or golden.target_skill, project)
    if path is None:
        return None
    skill = load_skill(path, wanted, golden.sources)
    if wanted not in (skill.name.rpartition(":")[2], skill.entry.parent.name):
        raise AissertError(
            f'{where}: is "{golden.target_skill}", but {shown(skill.entry)} is the skill '
            f'"{skill.name}". Correct the name, or give the right skill with --target-skill-file.'
        )
    return skill


def _declared_target(golden: GoldenSet) -> Path | None:
    if golden.target_path:
        path = golden.folder / os.path.expanduser(golden.target_path.replace("\\", "/"))
        if not path.exists():
            raise AissertError(
                f"{shown(golden.folder / 'manifest.json')}: target_path: {shown(path)} does not "
                "exist. Give the skill's folder, relative to the manifest."
            )
        return path
    return golden.folder / "skill" if (golden.folder / "skill").is_dir() else None


def target_not_found(golden: GoldenSet) -> str:
    if golden.cases:
        return (
            f"{golden.place_of()}: lies in no skill's folder, and no one skill is beside it. "
            "Give the skill's folder in its place, or give --target-skill-file."
        )
    return (
        f"{golden.place_of()}: no skill "
        f'"{golden.target_skill}" is installed. Correct the name, set "target_path", '
        "put the skill in skill/, or give --target-skill-file."
    )
