"""Builds each backend from the options, importing only the one that is used."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..backends.api.dialects import DIALECTS, Settings
from ..core.backend import Backend
from ..core.digest import digest
from ..core.errors import AissertError
from ..suites.facts.spec import Answerer

MOUNTING = ("claude", "codex")
TYPESAFE = "typesafe"


@dataclass(frozen=True)
class Seat:
    """Who answers one side of a run. `open` takes the run folder."""

    who: Answerer
    open: Callable[[Path], Backend]


@dataclass(frozen=True)
class Address:
    """Where an API is, and the variable that holds the key for that place."""

    url: str = ""
    key_name: str = ""


def seat(name: str, model: str, address: Address, args: argparse.Namespace) -> Seat:
    """Raises here, before any folder is made, if the backend cannot be used."""
    if name == "host":
        from ..backends.host import HostBackend

        return Seat(Answerer(name), HostBackend)
    if name == "command":
        from ..backends.command import CommandBackend

        return _ready(Answerer(name, digest(args.command), model), CommandBackend(args.command))
    if name == "claude":
        from ..backends.claude.install import find_install
        from ..backends.claude.workers import ClaudeBackend

        return _ready(Answerer(name, "", model), ClaudeBackend(find_install(), model or None))
    if name == "codex":
        from ..backends.codex.workers import CodexBackend

        return _ready(Answerer(name, "", model), CodexBackend(model or None))
    return _api_seat(name, model, address, args.max_tokens)


def typesafe_seat(model: str, base_url: str | None) -> Seat:
    """The System One API, which answers a pack's questions and nothing else."""
    from ..backends import typesafe

    url = (base_url or os.environ.get(typesafe.URL_VARIABLE) or typesafe.DEFAULT_URL).rstrip("/")
    if not (key := os.environ.get(typesafe.KEY_VARIABLE, "").strip()):
        raise AissertError(
            f"{typesafe.KEY_VARIABLE}: is not set. Set it, or give another --backend."
        )
    return _ready(Answerer(TYPESAFE, digest(url), model), typesafe.TypesafeBackend(url, model, key))


def usual_url(name: str) -> str:
    dialect = DIALECTS[name]
    return (os.environ.get(dialect.url_variable) or dialect.default_url).rstrip("/")


def _api_seat(name: str, model: str, address: Address, max_tokens: int | None) -> Seat:
    from ..backends.api.client import ApiBackend

    dialect, key = DIALECTS[name], os.environ.get(address.key_name, "").strip()
    problems = []
    if not model:
        problems.append(f"The {name} backend needs a model. Give --model, or --judge-model.")
    if not key and address.url == dialect.default_url:
        problems.append(f"{address.key_name}: is not set. Set it, or give --base-url.")
    if problems:
        raise AissertError(*problems)
    backend = ApiBackend(dialect, Settings(address.url, model, max_tokens), key, address.key_name)
    return _ready(Answerer(name, digest(address.url), model), backend)


def _ready(who: Answerer, backend: Backend) -> Seat:
    return Seat(who, lambda folder: backend)
