"""The user's Claude Code: its program, and the part of its settings that a worker needs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.homes import claude_home
from ...formats.jsonfile import read_json
from ..scripted.environment import DUMMY_KEY, fresh_environment

# Workers load no settings, since those hold memory, hooks and plugins. These say how to log in.
_LOGIN_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_OF_THE_PARENT = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT")


@dataclass(frozen=True)
class Install:
    program: str
    login: Mapping[str, Any]
    env: Mapping[str, str]
    model: str | None

    @property
    def keys(self) -> list[str]:
        return [self.env.get(name, "") for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")]


def scripted_install(program: str, home: Path, url: str) -> Install:
    """Claude Code with a fresh home, pointed at the scripted model."""
    env = fresh_environment(home) | {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return Install(program, {}, env, None)


def user_install(program: str) -> Install:
    """Claude Code with the user's own login, variables and model."""
    path = claude_home() / "settings.json"
    found = read_json(path) if path.is_file() and path.stat().st_size else {}
    settings = found if isinstance(found, dict) else {}
    env = {name: value for name, value in os.environ.items() if name not in _OF_THE_PARENT}
    if isinstance(settings.get("env"), dict):
        env.update({name: str(value) for name, value in settings["env"].items()})
    model = env.get("ANTHROPIC_MODEL") or settings.get("model")
    return Install(
        program=program,
        login={key: settings[key] for key in _LOGIN_KEYS if isinstance(settings.get(key), str)},
        env=env,
        model=model if isinstance(model, str) else None,
    )
