"""What the `golden` workflows share: the set that is meant, and the step to take next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.bundle import is_in_plugin
from ..core.command_line import command_line
from ..core.errors import AissertError
from ..core.files import shown
from ..formats.fields import Diagnostics
from ..suites.cases.draft import Draft
from ..suites.cases.find import case_source
from ..suites.golden.load import GoldenSet
from .authoring.extraction import needs_facts
from .authoring.places import SkillPlace, infer_folder, infer_target, is_set, is_skill, sets_in
from .authoring.store import Store


@dataclass(frozen=True)
class PlaceOptions:
    """Which set to write to, and for which skill. What is left out is inferred from the project."""

    out: Path | None = None
    owner: str = ""
    target_skill: str | None = None
    target_skill_file: Path | None = None


@dataclass(frozen=True)
class Place:
    """A set to write to, which may not exist yet. `target` and `owner` go into a new manifest."""

    store: Store
    target: SkillPlace | None
    owner: str

    def add(
        self, drafts: Sequence[Draft], sources: Sequence[Path], diagnostics: Diagnostics
    ) -> None:
        """`sources` are the files and folders that the drafts were read from."""
        self.store.refuse_clashes(drafts)
        self.start(diagnostics, {})
        self.store.add(drafts)
        self.store.record_sources(sources if drafts else ())

    def start(self, diagnostics: Diagnostics, keys: Mapping[str, Any]) -> None:
        """Write the manifest, with these further keys, unless there is one."""
        folder = self.store.folder
        if is_set(folder):
            return
        target = self.target or SkillPlace(folder.resolve().name or "skill")
        self.store.create(target, self.owner, keys)
        if self.target is None:
            diagnostics.warnings.append(
                f'{shown(self.store.manifest)}: target_skill: "{target.name}" is a guess, from the '
                "folder's name. Correct it if it is wrong."
            )
        if is_in_plugin(folder):
            diagnostics.warnings.append(
                f"{shown(folder)}: is inside aissert's own folder. Move real data elsewhere."
            )


def find_set(given: Path | None, project: Path = Path()) -> Path:
    """The folder that is given, or else the project's only set."""
    if given:
        return given
    if not sets_in(project):
        if is_skill(project) and case_source(project):
            return project
        raise AissertError("DIR, the golden set's folder, is missing, and none is here. Give one.")
    return infer_folder(None, project)


def find_place(
    options: PlaceOptions, sources: Sequence[Path] = (), named: str = "", project: Path = Path()
) -> Place:
    """The set to write `sources` to. `named` is their skill's name, unless the options give one."""
    file = options.target_skill_file
    name = (options.target_skill or ("" if file else named)).strip()
    target = infer_target(name, file, sources, project)
    store = Store(options.out or infer_folder(target, project))
    store.check(target.name if target and (name or file) else "")
    return Place(store, target, options.owner)


def next_step(golden: GoldenSet, drafted: bool = False) -> str:
    if not drafted and any(map(needs_facts, golden.items)):
        words = ["golden", "draft"]
    else:
        words = ["eval"] if all(item.reviewed for item in golden.items) else ["golden", "review"]
    return f"Next: {command_line(*words, shown(golden.folder))}"
