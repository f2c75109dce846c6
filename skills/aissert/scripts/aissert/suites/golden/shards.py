"""One run dealt out over several machines, and put together again."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...core.files import shown
from ...report.numbers import counted
from ...runs.exchange import Exchange
from ...runs.recording import Recording
from .spec import Shard, Spec


def shard_of(spec: Spec, shard: Shard) -> Spec:
    """Items are dealt like cards, so that similar neighbours land on different machines."""
    if shard.of > len(spec.items):
        raise AissertError(
            f"--shard {shard}: the run has {counted(len(spec.items), 'item')}, so a shard would "
            f"be empty. Use at most {counted(len(spec.items), 'shard')}."
        )
    return replace(spec, shard=shard, items=spec.items[shard.number - 1 :: shard.of])


def in_order(specs: Mapping[Path, Spec], compared: Collection[Path]) -> list[Path]:
    """The folders by shard number. Raises unless they are all the shards of one run.

    Those that are `compared` were made with `--against`.
    """
    (first, model), problems = next(iter(specs.items())), []
    numbered: dict[int, Path] = {}
    for folder, spec in specs.items():
        ours, theirs = _settings(spec, folder in compared), _settings(model, first in compared)
        if spec.shard is None:
            problems.append(f"{shown(folder)}: is not a shard. Give runs of `eval --shard I/N`.")
        elif model.shard and (differing := [key for key in ours if ours[key] != theirs[key]]):
            problems.append(
                f"{shown(folder)}: differs from {shown(first)} in its {', '.join(differing)}. "
                "Run every shard with the same options, from the same commit."
            )
        elif (twin := numbered.setdefault(spec.shard.number, folder)) != folder:
            problems.append(
                f"{shown(folder)}: is shard {spec.shard}, and so is {shown(twin)}. Give each once."
            )
    if model.shard and not problems:
        problems += [
            f"Shard {number}/{model.shard.of} is missing. Run it, and give its folder too."
            for number in range(1, model.shard.of + 1)
            if number not in numbered
        ]
    if problems:
        raise AissertError(*problems)
    return [numbered[number] for number in sorted(numbered)]


def _settings(spec: Spec, compared: bool) -> dict[str, Any]:
    return {
        "number of shards": spec.shard and spec.shard.of,
        **{name: spec.hashes.get(name) for name in ("set", "skill", "prompts", "canary")},
        "backends or models": (spec.target, spec.judge, spec.model_id),
        "iterations": spec.iterations,
        "choice of items": (sorted(spec.filters), spec.smoke, spec.skipped),
        "comparison": (spec.variants, compared),
        "gates": (spec.thresholds, spec.gate_on),
        "prices": spec.prices,
    }


def joined(shards: Sequence[Spec]) -> Spec:
    dealt = chain.from_iterable(zip_longest(*(spec.items for spec in shards)))
    return replace(shards[0], shard=None, items=tuple(filter(None, dealt)))


def joined_exchanges(spec: Spec, shards: Sequence[Recording]) -> list[Exchange]:
    """In the items' order. Every shard passed the canary, and the first one's stands for all."""
    order = {item.id: number for number, item in enumerate(spec.items)}
    of_trials = [e for shard in shards for e in shard.exchanges if e.slot.iteration]
    canary = [exchange for exchange in shards[0].exchanges if not exchange.slot.iteration]
    return canary + sorted(of_trials, key=lambda exchange: order[exchange.slot.case])
