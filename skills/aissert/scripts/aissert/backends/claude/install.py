"""The user's Claude Code: its program, and the part of its settings that a worker needs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...core.errors import AissertError
from ...core.homes import claude_home
from ...formats.jsonfile import read_json

# Workers load no settings, since those hold memory, hooks and plugins. These say how to log in.
_LOGIN_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_OF_THE_PARENT = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT")


@dataclass(frozen=True)
class Install:
    program: str
    login: Mapping[str, Any]
    env: Mapping[str, str]
    model: str | None


def find_program() -> str | None:
    if chosen := os.environ.get("AISSERT_CLAUDE"):
        return shutil.which(chosen)
    return shutil.which("claude") or shutil.which(os.environ.get("CLAUDE_CODE_EXECPATH", "claude"))


def find_install() -> Install:
    program = find_program()
    if program is None:
        raise AissertError(
            "claude: not found. Install Claude Code, or set AISSERT_CLAUDE to its program."
        )
    path = claude_home() / "settings.json"
    found = read_json(path) if path.is_file() and path.stat().st_size else {}
    settings = found if isinstance(found, dict) else {}
    env = {name: value for name, value in os.environ.items() if name not in _OF_THE_PARENT}
    if isinstance(settings.get("env"), dict):
        env.update({name: str(value) for name, value in settings["env"].items()})
    model = env.get("ANTHROPIC_MODEL") or settings.get("model")
    return Install(
        program=os.path.abspath(program),
        login={key: settings[key] for key in _LOGIN_KEYS if isinstance(settings.get(key), str)},
        env=env,
        model=model if isinstance(model, str) else None,
    )
