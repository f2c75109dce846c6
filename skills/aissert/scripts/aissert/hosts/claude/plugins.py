"""Mounts skills as plugins, which is how an isolated Claude Code takes them."""

from __future__ import annotations

import json
import re
from pathlib import Path

from ...core.files import write
from ...core.skill import Skill
from ...formats import frontmatter
from ...formats.jsonfile import read_json
from ...formats.text import read_text
from ..mount import folder_name, mount


def mount_as_plugin(skill: Skill, place: Path, invoked: bool) -> tuple[Path, str]:
    """Mount the skill, and return the plugin's folder and the command that invokes it."""
    if skill.plugin is None:
        # The host takes a bare skill for a plugin named after its folder.
        name = folder_name(skill)
        entry = mount(skill, place / name, invoked)
        text = read_text(entry)
        _describe(entry, text)
        return place / name, f"{name}:{_as_command(frontmatter.name_in(text) or name)}"
    mount(skill, place, invoked)
    path = place / ".claude-plugin" / "plugin.json"
    manifest = read_json(path) if path.exists() else {"name": skill.plugin}
    if isinstance(manifest, dict):
        manifest.pop("dependencies", None)  # only an installed plugin would satisfy one
        write(path, json.dumps(manifest))
    return place, f"{skill.plugin}:{_as_command(skill.entry.parent.name)}"


def missing_dependencies(skill: Skill | None) -> tuple[str, ...]:
    """Warnings for the reply."""
    needed = skill.dependencies.items() if skill else ()
    return tuple(
        f'The skill ran without the plugin "{name}", which its own plugin depends on. '
        f"Install that with `claude plugin install {name}`."
        for name, found in needed
        if found is None
    )


def _as_command(name: str) -> str:
    """The host puts a dash for each other character, and counts them in UTF-16."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda other: "--" if other[0] > "\uffff" else "-", name)


def _describe(entry: Path, text: str) -> None:
    """The host lists a user's skill that has no description by its first line, but no plugin's."""
    header, body = frontmatter.split(text)
    if not re.search(r"""^["']?(description|when_to_use)["']?[ \t]*:""", header, re.MULTILINE):
        first = next((line.strip("# \t") for line in body.splitlines() if line.strip()), "")
        write(entry, f"---\n{header}description: {json.dumps(first)}\n---\n{body}")
