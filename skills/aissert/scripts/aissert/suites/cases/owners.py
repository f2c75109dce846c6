"""Which skill a file of cases is for, and whether a case says that this skill is to fire."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import AissertError
from ...formats import frontmatter
from ...formats.fields import describe
from ...formats.records import Record
from ...formats.text import read_text
from ..skill_search import find_installed
from .find import EVALS, plugin_root

_LEVELS_UP = 4
_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")


@dataclass(frozen=True)
class SkillNames:
    """What a file may call a skill: its `name`, and `others` such as its folder's."""

    name: str = ""
    others: tuple[str, ...] = ()
    plugin: str = ""

    def __contains__(self, given: str) -> bool:
        plugin, _, name = given.strip().rpartition(":")
        is_named = bool(name) and name in (self.name, *self.others)
        return is_named and (plugin in ("", self.plugin) or not self.plugin)

    def also(self, name: str) -> SkillNames:
        return replace(self, others=(*self.others, name.rpartition(":")[2]))


def names_of(skill: Path) -> SkillNames:
    folder = skill.resolve().name
    name = frontmatter.name_in(read_text(skill / "SKILL.md")) or folder
    return SkillNames(name.rpartition(":")[2], (folder,))


def is_skill(folder: Path) -> bool:
    return (folder / "SKILL.md").is_file()


def _around(source: Path) -> list[Path]:
    """The folders at and above `source` that may hold its skill, inside its repository."""
    full, folders = source.resolve(), []
    for folder in [*([full] if full.is_dir() else []), *full.parents][:_LEVELS_UP]:
        folders.append(folder)
        if (folder / ".git").exists():
            break
    return folders


def skill_around(source: Path) -> Path | None:
    return next(filter(is_skill, _around(source)), None)


def skills_beside(source: Path) -> list[Path]:
    """The skills in the folder that holds `source`, or that holds its evals/."""
    around = _around(source)
    roots = [folder.parent for folder in around if folder.name == EVALS]
    roots += [folder for folder in around if (folder / ".claude-plugin").is_dir()]
    root = (roots or around)[0]
    entries = (*root.glob("*/SKILL.md"), *root.glob("skills/*/SKILL.md"))
    return sorted(entry.parent for entry in entries)


def owner_of(source: Path, named: str) -> Path | None:
    """The skill around the cases; else the one beside them that they name, or the only one."""
    if around := skill_around(source):
        return around
    beside = skills_beside(source)
    folders = {folder.name for folder in _around(source) if EVALS in folder.parts[:-1]}
    for skill in beside:
        if named in names_of(skill) if named else skill.name in folders:
            return skill
    is_elsewhere = named and find_installed(named, source.resolve().parent)
    return beside[0] if len(beside) == 1 and not is_elsewhere else None


def stale_name(names: SkillNames, named: str, cases: Sequence[Record], skill: Path | None) -> str:
    """The name that a skill's own file still has for it, if that is no longer the skill's.

    That is its `skill_name`, or else the name that its cases expect, if none expects this skill.
    """
    if named and named not in names:
        return named
    expected = [Record(case.data).take("expected_skill") for case in cases]
    counts = Counter(name.strip() for name in expected if isinstance(name, str))
    are_all_routed = all(case.has("expected_skill") for case in cases)
    if not counts or any(name in names for name in counts) or (names.name and not are_all_routed):
        return ""
    name = counts.most_common(1)[0][0]
    root = skill and plugin_root(skill)
    return "" if root and is_skill(root / "skills" / name.rpartition(":")[2]) else name


def gives_way(where: str, stale: str, names: SkillNames) -> str:
    return (
        f'{where}: names the skill "{stale}", but lies with the skill "{names.name}", which is '
        "the one tested. Correct the name."
    )


def take_label(record: Record, names: SkillNames) -> bool | None:
    """Whether the case says that the skill is to fire; None if it does not say."""
    label, named = record.take("should_trigger"), record.take("expected_skill")
    if label is None and record.has("expected_skill"):
        if not isinstance(named or "", str):
            raise AissertError(
                f"{record.place}: expected_skill: is {describe(named)}. Write one name, or null."
            )
        return (named or "") in names
    if label is not None and (word := str(label).strip().lower()) not in (*_YES, *_NO):
        raise AissertError(
            f"{record.place}: should_trigger: is {describe(label)}. Write true or false."
        )
    return None if label is None else word in _YES
