"""Builds each backend from the options, importing only the one that is used."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..core.attempt import Backend
from ..core.digest import digest
from ..core.errors import AissertError
from ..core.request import ModelRef
from ..hosts.api.dialects import DIALECTS, ApiSettings

MOUNTING = ("claude", "codex")
TYPESAFE = "typesafe"


@dataclass(frozen=True)
class BoundBackend:
    """Who answers one side of a run. `open` takes the run folder."""

    who: ModelRef
    open: Callable[[Path], Backend]


@dataclass(frozen=True)
class Address:
    """Where an API is, and the variable that holds the key for that place."""

    url: str = ""
    key_name: str = ""


def seat(name: str, model: str, address: Address, args: argparse.Namespace) -> BoundBackend:
    """Raises here, before any folder is made, if the backend cannot be used."""
    if name == "host":
        from ..hosts.host import HostBackend

        return BoundBackend(ModelRef(name), HostBackend)
    if name == "command":
        from ..hosts.command import CommandBackend

        return _ready(ModelRef(name, digest(args.command), model), CommandBackend(args.command))
    if name == "claude":
        from ..hosts.claude.install import find_install
        from ..hosts.claude.workers import ClaudeBackend

        return _ready(ModelRef(name, "", model), ClaudeBackend(find_install(), model or None))
    if name == "codex":
        from ..hosts.codex.workers import CodexBackend

        return _ready(ModelRef(name, "", model), CodexBackend(model or None))
    return _api_seat(name, model, address, args.max_tokens)


def typesafe_seat(model: str, base_url: str | None) -> BoundBackend:
    """The System One API, which answers a pack's questions and nothing else."""
    from ..hosts import typesafe

    url = (base_url or os.environ.get(typesafe.URL_VARIABLE) or typesafe.DEFAULT_URL).rstrip("/")
    if not (key := os.environ.get(typesafe.KEY_VARIABLE, "").strip()):
        raise AissertError(
            f"{typesafe.KEY_VARIABLE}: is not set. Set it, or give another --backend."
        )
    return _ready(ModelRef(TYPESAFE, digest(url), model), typesafe.TypesafeBackend(url, model, key))


def usual_url(name: str) -> str:
    dialect = DIALECTS[name]
    return (os.environ.get(dialect.url_variable) or dialect.default_url).rstrip("/")


def _api_seat(name: str, model: str, address: Address, max_tokens: int | None) -> BoundBackend:
    from ..hosts.api.client import ApiBackend

    dialect, key = DIALECTS[name], os.environ.get(address.key_name, "").strip()
    problems = []
    if not model:
        problems.append(f"The {name} backend needs a model. Give --model, or --judge-model.")
    if not key and address.url == dialect.default_url:
        problems.append(f"{address.key_name}: is not set. Set it, or give --base-url.")
    if problems:
        raise AissertError(*problems)
    backend = ApiBackend(
        dialect, ApiSettings(address.url, model, max_tokens), key, address.key_name
    )
    return _ready(ModelRef(name, digest(address.url), model), backend)


def _ready(who: ModelRef, backend: Backend) -> BoundBackend:
    return BoundBackend(who, lambda folder: backend)
