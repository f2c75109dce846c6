"""Starts a golden set, with a manifest and one sample item."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.caller import Caller
from ..core.command_line import command_line
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report, about_input
from ..formats.fields import Diagnostics
from .authoring.kinds import DEFAULT_KIND, KINDS, SAMPLE_ID
from .authoring.places import is_set, is_skill
from .golden_place import PlaceOptions, find_place


@dataclass(frozen=True)
class InitOptions:
    """Where to start a set. `path` is the new set's folder, or the skill to start one for."""

    path: Path | None = None
    place: PlaceOptions = field(default_factory=PlaceOptions)
    kind: str | None = None


def init_set(
    options: InitOptions, caller: Caller, ask_kind: Callable[[], str | None] = lambda: None
) -> Outcome:
    """`ask_kind` is called if the options give no kind, and returns None if nobody can be asked."""
    place, diagnostics = find_place(_with_path(options), project=caller.folder), Diagnostics()
    store, folder = place.store, shown(place.store.folder)
    if is_set(store.folder) or store.paths():
        raise AissertError(
            f"{folder}: holds a golden set already. Add to it with `golden draft` or "
            "`golden import`, or give another folder."
        )
    chosen = options.kind or ask_kind()
    name = chosen or DEFAULT_KIND
    kind = KINDS[name]
    place.start(diagnostics, kind.manifest)
    store.save(kind.sample)
    store.add_thresholds(before=())
    notes = [f"Write items like {shown(store.path(SAMPLE_ID))}, or draft them."]
    if not chosen:
        others = "|".join(other for other in KINDS if other != name)
        notes.append(f"For another kind of skill, remove the folder and give --kind {others}.")
    report = Report(
        "golden",
        f"{folder} is a new golden set for {store.load().target_skill}",
        notes=(f'Its kind is "{name}": the skill {kind.does}.', *notes),
        warnings=about_input(diagnostics.warnings),
        details={"folder": folder, "skill_kind": name},
    )
    return Outcome(
        report, [f"Next: {command_line('golden', 'draft', 'EXAMPLES', '--out', folder)}"]
    )


def _with_path(options: InitOptions) -> PlaceOptions:
    """The place, with `path` as its skill or as its folder."""
    path, place = options.path, options.place
    if path is None:
        return place
    if is_skill(path):
        if place.target_skill_file:
            raise AissertError("PATH and --target-skill-file say the same. Give one.")
        return replace(place, target_skill_file=path)
    if place.out:
        raise AissertError("PATH and --out say the same. Give one.")
    return replace(place, out=path)
