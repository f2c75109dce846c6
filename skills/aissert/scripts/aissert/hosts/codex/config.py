"""The part of a user's config.toml that says which model to use and how to reach it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.secrets import remember
from ...formats.text import read_text

_KEPT = {
    *("model", "model_provider", "model_providers", "model_reasoning_effort", "service_tier"),
    *("model_context_window", "model_auto_compact_token_limit", "model_verbosity"),
    *("model_reasoning_summary", "model_supports_reasoning_summaries"),
    *("openai_base_url", "chatgpt_base_url", "oss_provider"),
    *("forced_login_method", "forced_chatgpt_workspace_id"),
}
_SHELL_VARIABLES = "shell_environment_policy.set"
_MAY_BE_A_KEY = re.compile(
    r"shell_environment_policy\.set\.|model_providers\..*(bearer_token$|\.http_headers\.)"
)
_VARIABLE = re.compile(r"""^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*["']?([^"'\s]*)""", re.MULTILINE)
# Python 3.9 has no TOML reader. Statements are copied whole, so finding their ends is enough.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|' r"'''.*?'{3,5}|" r'"(?:\\.|[^"\\\n])*"|' r"'[^'\n]*'|#[^\n]*|.",
    re.DOTALL,
)


@dataclass(frozen=True)
class UserConfig:
    """`keys` are top-level statements, and `tables` the providers' tables, as TOML.

    `catalog` is the user's own list of models, if they have one.
    """

    keys: str
    tables: str
    values: dict[str, str]
    catalog: Path | None = None


def read_config(home: Path) -> UserConfig:
    path = home / "config.toml"
    by_table: dict[str, list[str]] = {"": []}
    table, providers = "", []
    for statement in _statements(read_text(path) if path.is_file() else ""):
        if statement.startswith("["):
            table = re.sub(r"""[][\s"']""", "", statement)
            by_table.setdefault(table, [])
        else:
            by_table[table].append(statement)
        if table.partition(".")[0] == "model_providers":
            providers.append(statement)
    top = _by_key(by_table[""])
    top |= _by_key(by_table.get(f"profiles.{_value(top.get('profile', ''))}", []))
    kept = [statement for key, statement in top.items() if key.partition(".")[0] in _KEPT]
    for name, statements in by_table.items():
        for statement in (f"{name}.{line}".lstrip(".") for line in statements):
            if re.match(rf"{re.escape(_SHELL_VARIABLES)}\s*[.=]", statement):
                kept.append(statement)
    values = {
        f"{name}.{key}": _value(statement)
        for name, statements in by_table.items()
        for key, statement in _by_key(statements).items()
    } | {key: _value(statement) for key, statement in top.items()}
    passed_on = (key for key in values if _MAY_BE_A_KEY.match(key))
    remember({key.rpartition(".")[2]: values[key] for key in passed_on})
    remember(env_file(home))
    listed = values.get("model_catalog_json")
    catalog = home.absolute() / os.path.expanduser(listed) if listed else None
    return UserConfig("\n".join(kept), "\n".join(providers), values, catalog)


def env_file(home: Path) -> dict[str, str]:
    """The variables that Codex loads from its .env, as far as plain lines show them."""
    path = home / ".env"
    return dict(_VARIABLE.findall(read_text(path) if path.is_file() else ""))


def scripted_config(url: str, retries: int) -> UserConfig:
    """A provider that is the scripted model, and needs no login."""
    provider = f'name="r"\nbase_url="{url}/v1"\nwire_api="responses"\n'
    patience = f"request_max_retries={retries}\nstream_max_retries=0"
    return UserConfig('model_provider="r"', f"[model_providers.r]\n{provider}{patience}", {})


def _statements(text: str) -> Iterator[str]:
    depth = 0
    parts: list[str] = []
    for token in _TOKEN.findall(text + "\n"):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "\n" and depth == 0:
            if statement := "".join(parts).strip():
                yield statement
            parts.clear()
        elif not token.startswith("#"):
            parts.append(token)


def _by_key(statements: list[str]) -> dict[str, str]:
    return {re.sub(r"""[\s"']""", "", line.partition("=")[0]): line for line in statements}


def _value(statement: str) -> str:
    return statement.partition("=")[2].strip().strip("\"'")
