"""The user's Claude Code: its program, and the part of its settings that a worker needs."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.homes import claude_home
from ...core.secrets import remember
from ...formats.jsonfile import read_json
from ..events import json_lines
from ..scripted.environment import DUMMY_KEY, fresh_environment

# Workers load no settings, since those hold memory, hooks and plugins. These reach the model.
_HELPERS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport"),
    *("gcpAuthRefresh", "proxyAuthHelper"),
)
_MAPS = ("env", "modelOverrides")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_SESSION = "CLAUDE_CODE_SESSION_ID"
_OF_THE_PARENT = (
    *("CLAUDECODE", _SESSION, "CLAUDE_CODE_SSE_PORT"),
    *("CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN"),
)


@dataclass(frozen=True)
class Install:
    """`refused` are the flags that this Claude Code does not take, once it has been asked."""

    program: str
    settings: Mapping[str, Any]
    env: Mapping[str, str]
    model: str | None
    refused: frozenset[str] = frozenset()

    @property
    def keys(self) -> list[str]:
        return [self.env.get(name, "") for name in _KEYS]


def scripted_install(program: str, home: Path, url: str) -> Install:
    """Claude Code with a fresh home, pointed at the scripted model."""
    env = fresh_environment(home) | {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return Install(program, {}, env, None)


def user_install(program: str, project: Path, model: str = "") -> Install:
    """Claude Code with the login, variables and model that it would have in `project`."""
    settings = _merged_settings(project.absolute())
    env = {name: value for name, value in os.environ.items() if name not in _OF_THE_PARENT}
    env |= {name: str(value) for name, value in settings.pop("env", {}).items()}
    remember(env)
    usual = settings.pop("model", None)
    chosen = model or _sessions_model() or env.get("ANTHROPIC_MODEL") or usual
    return Install(program, settings, env, chosen)


def _merged_settings(project: Path) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for path in _settings_files(project):
        found = read_json(path) if path.is_file() and path.stat().st_size else {}
        for key, value in found.items() if isinstance(found, dict) else ():
            if key in _MAPS and isinstance(value, dict):
                merged[key] = merged.get(key, {}) | value
            elif key in _HELPERS and isinstance(value, str):
                merged[key] = _run_in(project, value)
            elif key == "model" and isinstance(value, str):
                merged[key] = value
    return merged


def _settings_files(project: Path) -> Iterator[Path]:
    """The weakest first."""
    yield claude_home() / "settings.json"
    yield from (project / ".claude" / name for name in ("settings.json", "settings.local.json"))
    if top := next((f for f in (project, *project.parents) if (f / ".git").exists()), None):
        yield top / ".claude" / "settings.local.json"


def _run_in(project: Path, helper: str) -> str:
    """A helper may name a file of the project, and a worker starts elsewhere."""
    there = f'/d "{project}"' if os.name == "nt" else shlex.quote(str(project))
    return f"cd {there} && {helper}"


def _sessions_model() -> str | None:
    """That of the conversation which started aissert. Only its transcript has it."""
    session = os.environ.get(_SESSION, "")
    logs = (
        claude_home().glob(f"projects/*/{session}.jsonl")
        if session.replace("-", "").isalnum()
        else ()
    )
    chosen = answered = None
    for entry in (entry for log in logs for entry in json_lines(log.read_bytes())):
        identity = (entry.get("attachment") or {}).get("identity") or {}
        chosen = identity.get("modelId") or chosen
        if entry.get("type") == "assistant" and entry["message"].get("model") != "<synthetic>":
            answered = entry["message"].get("model")
    return chosen or answered
