"""What must hold of the working tree. Each check returns its problems."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from git_commands import git

ROOT = Path(__file__).resolve().parents[2]
_EXAMPLE = re.compile(r"golden/example(-[^/]+)?")
_NOT_OURS = {".git", ".venv", "node_modules", "__pycache__", ".mypy_cache", ".ruff_cache"}
# One `key: value` that any YAML reader takes. A host gives every tool to an agent it cannot parse.
_HEADER_LINE = re.compile(r"""[\w-]+: (\[\]|"[^"\\]*"|'[^']*'|\w(?!.*:(\s|$)).*)""")


def broken_rules() -> list[str]:
    return real_golden_data() + agents_with_tools()


def real_golden_data() -> list[str]:
    """Ignored files count, since an install from this folder copies them."""
    found = {path for path in ROOT.glob("golden/[!.]*") if path.name != "README.md"}
    for folder, below, files in os.walk(ROOT):
        if "manifest.json" in files and "items" in below:
            found.add(Path(folder))
        below[:] = [name for name in below if not _is_foreign(Path(folder, name))]
    return [
        f"{name}: looks like real golden data, which a commit or an install would spread. "
        "Move it out of the tree; if it is synthetic, name it golden/example-<kind>."
        for name in sorted(path.relative_to(ROOT).as_posix() for path in found)
        if not _EXAMPLE.fullmatch("/".join(name.split("/")[:2]))
    ]


def _is_foreign(folder: Path) -> bool:
    """A tool's folder, a virtual environment or another worktree."""
    marks = (folder / "pyvenv.cfg", folder / "hooks" / "contributor")
    return folder.name in _NOT_OURS or any(mark.exists() for mark in marks)


def agents_with_tools() -> list[str]:
    problems = []
    for path in sorted(ROOT.glob("agents/*.md")):
        header = re.match(r"---\n(.*?)\n---\n", _read(path), re.DOTALL)
        lines = header[1].splitlines() if header else []
        if [line for line in lines if line.startswith("tools")] != ["tools: []"]:
            problems.append(f'agents/{path.name}: may have tools. Keep "tools: []" in its header.')
        problems += [
            f"agents/{path.name}: line {number}: may not parse, and then the agent gets every "
            'tool. Write "key: value" on one line, and quote a value that holds a colon.'
            for number, line in enumerate(lines, 2)
            if line and not _HEADER_LINE.fullmatch(line)
        ]
    return problems


def example_sets() -> list[str]:
    folders = sorted(path.parent for path in ROOT.glob("golden/example*/items"))
    return [f"golden/{folder.name}" for folder in folders if (folder / "manifest.json").is_file()]


def needs_new_version(name: str) -> bool:
    """Whether the set's items differ from the last commit's, while its set_version does not."""
    if not git(ROOT, "status", "--porcelain", f"{name}/items"):
        return False
    field = re.compile(r'"set_version"\s*:\s*"([^"]*)"')
    committed = field.findall(git(ROOT, "show", f"HEAD:{name}/manifest.json"))
    return bool(committed) and committed == field.findall(_read(ROOT / name / "manifest.json"))


def failed_quick_checks() -> list[str]:
    python, launcher = [sys.executable, "-B"], "skills/aissert/scripts/run.py"
    checks = [
        [*python, "scripts/build_claude_plugin_zip.py", "--check"],
        [*python, "scripts/build_codex_plugin_zip.py", "--check"],
        *([*python, launcher, "golden", "validate", name] for name in example_sets()),
        [*python, launcher, "demo"],
    ]
    if shutil.which("ruff"):
        checks.append(["ruff", "check", "--no-cache", "--quiet", "."])
    problems = []
    for words in checks:
        done = subprocess.run(
            words, cwd=ROOT, capture_output=True, encoding="utf-8", errors="replace"
        )
        if done.returncode:
            said = (done.stdout + done.stderr).strip()[-2000:]
            problems.append(f"`{' '.join(words)}` fails. Mend this before you stop:\n{said}")
    return problems


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
