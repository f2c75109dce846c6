"""The skill that answers a pack, without the pack's own answers."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from ...core.skill import Skill
from ..skill_files import load_skill
from .pack import CASES_FILE, GATES_FILE, PACK_FILE


def load_target(path: Path, outputs: Collection[Path]) -> Skill:
    """Load the skill without any pack's files or recordings, which may lie in its folder."""
    name = path.resolve().parent.name if path.is_file() else path.resolve().name
    skill = load_skill(path, name)
    written = {output.resolve() for output in outputs}

    def is_answer(file: Path) -> bool:
        real = file.resolve()
        of_a_pack = real.name in (PACK_FILE, GATES_FILE) or real.suffix == ".jsonl"
        return real in written or (of_a_pack and real.with_name(CASES_FILE).is_file())

    files = (skill.root / file for file in skill.contents.whole)
    return load_skill(path, name, list(filter(is_answer, files)))
