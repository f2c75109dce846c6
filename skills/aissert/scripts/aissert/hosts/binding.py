"""Ties a host to its settings, ready to be opened for a run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.digest import digest
from ..core.request import ModelRef
from .base import Host, HostSettings
from .table import HOSTS, capabilities_of


@dataclass(frozen=True)
class BoundBackend:
    """A model, and how to reach it. `open` takes the run folder, and gives a new host each time.

    `for_judges` marks the judges' own. It may have the target's model and another key.
    """

    model: ModelRef
    open: Callable[[Path], Host]
    for_judges: bool = False
    settings: HostSettings | None = None  # runs whose settings are equal may share one host


def model_ref(settings: HostSettings) -> ModelRef:
    """These values are part of every stored key."""
    can = capabilities_of(settings.name)
    if can.relayed:
        return ModelRef(settings.name)
    address = settings.command if can.needs_command else settings.url
    return ModelRef(settings.name, digest(address) if address else "", settings.model)


def bind(settings: HostSettings) -> BoundBackend:
    adapter = HOSTS[settings.name].load()
    return BoundBackend(
        model_ref(settings),
        lambda folder: adapter(replace(settings, run_folder=folder)),
        settings=settings,
    )
