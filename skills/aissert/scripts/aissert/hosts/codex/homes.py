"""The private homes that keep the user's AGENTS.md, skills and servers from a Codex worker.

Only Codex's own home is private. HOME stays, since the user's shims, packages and profile need it.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.files import write
from ...core.homes import codex_home
from ..events import json_lines
from .config import UserConfig
from .recipe import toml

_THREAD = "CODEX_THREAD_ID"
_OF_THE_PARENT = (_THREAD, "CODEX_SESSION_ID", "CODEX_SANDBOX_NETWORK_DISABLED")
_COPIED = (".env", "models_cache.json")
_DEEPEST_SKILL = 6  # as far down as Codex looks


def shared_home() -> dict[str, str]:
    """The environment of a worker that uses the user's own home."""
    return {name: value for name, value in os.environ.items() if name not in _OF_THE_PARENT}


def private_home(
    folder: Path,
    config: UserConfig,
    settings: Sequence[str],
    env: Mapping[str, str] | None = None,
    without: Sequence[str] = (),
) -> dict[str, str]:
    """Make a home with the user's provider and these settings, and return its environment.

    `without` names the skills of Codex's own that are switched off, as all the user's are.
    """
    home, env = folder / ".codex", env or shared_home()
    own = (home / "skills" / ".system" / name / "SKILL.md" for name in without)
    users = _skills_in(Path(env.get("HOME") or Path.home(), ".agents", "skills"))
    hidden = ",".join(f"{{path={toml(path)},enabled=false}}" for path in (*own, *users))
    lines = [config.keys, *settings, f"skills.config=[{hidden}]"]
    if config.catalog and not any(line.startswith("model_catalog_json") for line in settings):
        lines.append(f"model_catalog_json={toml(config.catalog)}")
    write(home / "config.toml", "\n".join((*lines, config.tables, "")))
    return {**env, "CODEX_HOME": str(home), **temporary_files(folder)}


def temporary_files(folder: Path) -> dict[str, str]:
    """The variables that keep temporary files in a new folder in `folder`.

    The sandbox may not write to /tmp, where zsh puts here-documents unless TMPPREFIX is set.
    """
    scratch = folder / "tmp"  # Codex sets up its helpers only in a home outside TMPDIR
    scratch.mkdir(parents=True, exist_ok=True)
    return {"TMPDIR": str(scratch), "TMPPREFIX": str(scratch / "zsh")}


def share_login(env: dict[str, str], config: UserConfig) -> bool:
    """Link the user's login into a private home; a copy would miss a refreshed token.

    Their .env goes with it, since it may hold a key, a proxy or a company's CA.
    """
    theirs, ours = codex_home().resolve(), Path(env["CODEX_HOME"])
    for name in _COPIED:
        if (theirs / name).is_file():
            shutil.copyfile(theirs / name, ours / name)
    if not (theirs / "auth.json").exists():
        return config.values.get("cli_auth_credentials_store", "file") == "file"
    try:
        (ours / "auth.json").symlink_to(theirs / "auth.json")
    except OSError:
        return False
    return True


def session_log(home: Path, thread: str) -> list[dict[str, Any]]:
    """The entries that Codex logged of a conversation."""
    logs = home.glob(f"sessions/**/*{thread}.jsonl") if thread.replace("-", "").isalnum() else ()
    return [line.get("payload") or {} for log in logs for line in json_lines(log.read_bytes())]


def sessions_model() -> str | None:
    """That of the conversation which started aissert."""
    log = session_log(codex_home(), os.environ.get(_THREAD, ""))
    turns = (entry for entry in reversed(log) if "approval_policy" in entry)
    return next((turn["model"] for turn in turns if turn.get("model")), None)


def _skills_in(folder: Path, depth: int = 0) -> Iterator[Path]:
    if os.path.isfile(folder / "SKILL.md"):
        yield folder / "SKILL.md"
    if depth < _DEEPEST_SKILL and os.path.isdir(folder):
        for inner in folder.glob("[!.]*"):
            yield from _skills_in(inner, depth + 1)
