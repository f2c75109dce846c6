"""Works out which skill and which folder are meant, when the command line does not say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...core.bundle import is_bundled
from ...core.errors import AissertError
from ...core.files import shown
from ...formats import frontmatter
from ...formats.jsonfile import read_json
from ...formats.text import read_text
from ...suites.cases.names import slug

HOME = Path("golden")
_SKILL_PLACES = ("", "*/", "skills/*/", ".claude/skills/*/", ".agents/skills/*/")
_LEVELS_UP = 3


@dataclass(frozen=True)
class SkillPlace:
    """The skill that a set tests. Without a `folder`, a run looks for it by name."""

    name: str
    folder: Path | None = None


def is_set(folder: Path) -> bool:
    return (folder / "manifest.json").is_file()


def is_skill(path: Path) -> bool:
    return path.name == "SKILL.md" or (path / "SKILL.md").is_file()


def target_at(path: Path) -> SkillPlace:
    entry = path / "SKILL.md" if path.is_dir() else path
    return SkillPlace(
        frontmatter.name_in(read_text(entry)) or entry.resolve().parent.name, entry.parent
    )


def infer_target(
    name: str, file: Path | None, sources: Sequence[Path], project: Path
) -> SkillPlace | None:
    """The skill that is named, or else the only one around the sources or in the project."""
    if file:
        target = target_at(file)
        if name and not _is_called(target, name):
            raise AissertError(
                f'{shown(file)}: is the skill "{target.name}", not "{name}". Give one.'
            )
        return target
    around = [up for source in sources for up in list(source.resolve().parents)[:_LEVELS_UP]]
    searches = [*((up, ("", "skills/*/")) for up in (*sources, *around)), (project, _SKILL_PLACES)]
    for folder, places in searches:
        found = [t for t in _skills_in(folder, places) if not name or _is_called(t, name)]
        if len(found) == 1:
            return SkillPlace(name or found[0].name, found[0].folder)
    return SkillPlace(name) if name else None


def _is_called(target: SkillPlace, name: str) -> bool:
    names = (target.name.rpartition(":")[2], target.folder and target.folder.resolve().name)
    return name.rpartition(":")[2] in names


def _skills_in(folder: Path, places: Sequence[str]) -> Iterator[SkillPlace]:
    for entry in {path.resolve() for place in places for path in folder.glob(f"{place}SKILL.md")}:
        with suppress(AissertError):
            yield target_at(entry)


def sets_in(project: Path, name: str = "") -> list[Path]:
    """The user's own sets in the usual places; with a name, those for that skill."""
    folders = [project, project / HOME, *sorted((project / HOME).glob("*/"))]
    sets = {folder: _skill_of(folder) for folder in folders if not is_bundled(folder)}
    return [folder for folder, skill in sets.items() if skill and name in ("", skill)]


def _skill_of(folder: Path) -> str:
    with suppress(AissertError):
        manifest = read_json(folder / "manifest.json")
        return str(manifest.get("target_skill", "")) if isinstance(manifest, dict) else ""
    return ""


def infer_folder(target: SkillPlace | None, project: Path) -> Path:
    """The project's one set for the target, or else the place for a new one."""
    found = sets_in(project, target.name if target else "")
    if len(found) > 1:
        raise AissertError(
            f"Several golden sets are here: {', '.join(map(shown, found))}. Give one."
        )
    if found:
        return found[0]
    if target is None:
        raise AissertError(
            "No golden set is here, and no single skill to start one for. Give the set's folder, "
            "or the skill with --target-skill NAME or --target-skill-file PATH."
        )
    return project / HOME / (slug(target.name) or "skill")
