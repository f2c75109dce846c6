"""The private homes that keep the user's AGENTS.md, skills and servers from a Codex worker."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.files import write
from ...core.homes import codex_home
from .config import UserConfig

_OF_THE_PARENT = ("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX_NETWORK_DISABLED")


def shared_home() -> dict[str, str]:
    """The environment of a worker that uses the user's own home."""
    return {name: value for name, value in os.environ.items() if name not in _OF_THE_PARENT}


def private_home(
    folder: Path, config: UserConfig, settings: Sequence[str], env: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Make a home with the user's provider and these settings, and return its environment."""
    home, scratch = folder / ".codex", folder / "tmp"
    scratch.mkdir(parents=True)  # Codex sets up its helpers only in a home outside TMPDIR
    write(home / "config.toml", "\n".join((config.keys, *settings, config.tables, "")))
    places = {"HOME": folder, "USERPROFILE": folder, "CODEX_HOME": home, "TMPDIR": scratch}
    return {**(env or shared_home()), **{name: str(path) for name, path in places.items()}}


def share_login(env: dict[str, str], config: UserConfig) -> bool:
    """Link the user's login into a private home; a copy would miss a refreshed token."""
    login = codex_home().resolve() / "auth.json"
    if not login.exists():
        return config.values.get("cli_auth_credentials_store", "file") == "file"
    try:
        Path(env["CODEX_HOME"], "auth.json").symlink_to(login)
    except OSError:
        return False
    return True
