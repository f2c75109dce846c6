"""The options of `ci`, and how a suite takes on those that it does not give itself."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...hosts.auto import FOR_COMMAND
from ...hosts.options import AUTO
from ...hosts.table import names_with
from ...runs.budget import Limits
from ...runs.options import TIMEOUT, WORKERS, RunOptions

PRICES = ("input_price", "output_price")
_TARGET = ("backend", "command", "base_url", "max_tokens", "model", "model_id", *PRICES)
_JUDGE = ("judge_backend", "judge_base_url", "judge_model")
# What a recording says of how it was made, and then the limits.
REMEMBERED = (*_TARGET, *_JUDGE, "iterations", "canary")
DEFAULTS = (*REMEMBERED, "workers", "timeout", "pause_after", "max_calls", "max_cost", "rpm")


@dataclass(frozen=True)
class CiOptions:
    """`defaults` has those of `DEFAULTS` that were given, each as `eval` takes it."""

    config: Path | None = None
    changed_since: str | None = None
    offline: bool = False
    update: bool = False
    reuse: Path | None = None
    run_dir: Path | None = None
    dry_run: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)

    @property
    def timeout(self) -> float:
        return float(self.defaults.get("timeout", TIMEOUT))

    def limits(self, suites: Iterable[RunOptions]) -> Limits:
        """Of the whole pool. Suites that run at once must keep to the lowest `--rpm` among them."""
        given, each = self.defaults, list(suites)
        rpms = (given.get("rpm"), *(suite.rpm for suite in each))
        return Limits(
            workers=given.get("workers") or max((s.workers for s in each), default=WORKERS),
            timeout=self.timeout,
            pause_after=given.get("pause_after"),
            max_calls=given.get("max_calls"),
            max_cost=float(given["max_cost"]) if "max_cost" in given else None,
            rpm=min(filter(None, rpms), default=None),
        )


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def backends_meant(options: Mapping[str, Any]) -> set[str]:
    """Those that these options could stand for. Empty, if they leave the choice open."""
    if options.get("backend", AUTO) != AUTO:
        return {options["backend"]}
    if options.get("command"):
        return {FOR_COMMAND}
    return set(names_with("has_url")) if options.get("base_url") else set()


def _judges_meant(options: Mapping[str, Any]) -> set[str]:
    return {options["judge_backend"]} if options.get("judge_backend") else backends_meant(options)


def fitting(own: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that a suite takes: not another backend's model, address or prices."""

    def differ(ours: set[str], theirs: set[str]) -> bool:
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    apart = set(own)
    is_elsewhere = differ(backends_meant(own), backends_meant(defaults))
    if is_elsewhere:
        apart |= set(_TARGET)
    if own.get("judge_backend"):
        if differ(_judges_meant(own), _judges_meant(defaults)):
            apart |= set(_JUDGE)
    elif is_elsewhere and not defaults.get("judge_backend"):
        apart |= set(_JUDGE)
    taken = {name: value for name, value in defaults.items() if name not in apart}
    if taken.get("judge_backend") == FOR_COMMAND and "command" in defaults.keys() - own.keys():
        taken["command"] = defaults["command"]
    return taken
