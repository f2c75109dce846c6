"""The allowlist: what goes into each host's zip."""

from __future__ import annotations

from dataclasses import dataclass

from aissert.core.errors import AissertError, collecting
from aissert.formats.jsonfile import read_json
from aissert.formats.text import is_litter

from . import ROOT, SCRIPTS


@dataclass(frozen=True)
class Host:
    """`files` are those that only this host's zip holds."""

    title: str
    stem: str
    files: tuple[str, ...]


CLAUDE = Host(
    "Claude Desktop and Claude Code",
    "aissert",
    (".claude-plugin/plugin.json", "hooks/hooks.json", "hooks/start.ps1", "hooks/relay.py"),
)
CODEX = Host(
    "Codex", "aissert-codex", (".codex-plugin/plugin.json", ".agents/plugins/marketplace.json")
)

_AGENTS = (
    "fact-extractor",
    "item-writer",
    "judge-criteria",
    "judge-precision",
    "judge-recall",
    "simulated-user",
    "skill-editor",
    "skill-runner",
)
_SKILLS = ("aissert", "eval", "improve", "init", "new", "smoke")
_LAUNCHERS = ("run", "aggregate", "check_canary", "run_codex_eval", "validate_golden")
_REQUIRED = (
    "LICENSE",
    "README.md",
    *(f"agents/{name}.md" for name in _AGENTS),
    *(f"canary/{name}.jsonl" for name in ("extractor", "precision", "recall")),
    *(f"skills/{name}/SKILL.md" for name in _SKILLS),
    "skills/aissert/references/golden-set.md",
    *(f"{SCRIPTS}/{name}.py" for name in _LAUNCHERS),
    f"{SCRIPTS}/aissert/cli/main.py",
)
_ALLOWED = {
    "agents/*": (".md",),
    "canary/*": (".jsonl", ".json", ".md"),
    "skills/*/SKILL.md": (".md",),
    "skills/*/agents/*": (".yaml",),
    "skills/*/references/**/*": (".md", ".json"),
    "skills/*/scripts/**/*": (".py", ".typed", ".html", ".css", ".js"),
}


def contents(host: Host) -> list[str]:
    """The files' names from the root, sorted. Raises if they would not make a sound plugin."""
    names = {*_REQUIRED, *host.files}
    for pattern, suffixes in _ALLOWED.items():
        names.update(name for name in _visible(pattern) if name.endswith(suffixes))
    problems = [
        f"{name}: is a symlink, which a host may drop. Use a copy."
        for name in sorted(names | _visible("skills/**/*"))
        if (ROOT / name).is_symlink()
    ]
    for name in sorted(names):
        with collecting(problems):
            _check(name)
    if problems:
        raise AissertError(*problems)
    return sorted(names)


def _visible(pattern: str) -> set[str]:
    return {
        path.as_posix()
        for path in (found.relative_to(ROOT) for found in ROOT.glob(pattern))
        if not any(part.startswith(".") or is_litter(part) for part in path.parts)
    }


def _check(name: str) -> None:
    path = ROOT / name
    if not path.is_file():
        raise AissertError(f"{name}: is missing, and the plugin needs it. Restore it from git.")
    if path.suffix == ".json":
        read_json(path)
    if path.name == "manifest.json" and path.with_name("items").is_dir():
        raise AissertError(
            f"{name}: belongs to a golden set, which no zip may hold. Move it out of the tree."
        )
