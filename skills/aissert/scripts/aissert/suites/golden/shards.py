"""One run dealt out over several machines, and put together again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...core.files import shown
from ...report.numbers import counted
from ...runs.ledger import Call, Ledger
from .recording import Recording
from .spec import Shard, Spec


def shard_of(spec: Spec, shard: Shard) -> Spec:
    """Items are dealt like cards, so that similar neighbours land on different machines."""
    if shard.of > len(spec.items):
        raise AissertError(
            f"--shard {shard}: the run has {counted(len(spec.items), 'item')}, so a shard would "
            f"be empty. Use at most {counted(len(spec.items), 'shard')}."
        )
    return replace(spec, shard=shard, items=spec.items[shard.number - 1 :: shard.of])


def in_order(specs: Mapping[Path, Spec]) -> list[Path]:
    """The folders by shard number. Raises unless they are all the shards of one run."""
    (first, model), problems = next(iter(specs.items())), []
    numbered: dict[int, Path] = {}
    for folder, spec in specs.items():
        ours, theirs = _settings(spec), _settings(model)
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


def _settings(spec: Spec) -> dict[str, Any]:
    return {
        "number of shards": spec.shard and spec.shard.of,
        **{name: spec.hashes.get(name) for name in ("set", "skill", "prompts", "canary")},
        "backends or models": (spec.target, spec.judge, spec.model_id),
        "iterations": spec.iterations,
        "choice of items": (sorted(spec.filters), spec.smoke, spec.skipped),
        "comparison": (spec.lift, "against" in spec.paths),
        "gates": (spec.thresholds, spec.gate_on),
        "prices": spec.prices,
    }


def joined(shards: Sequence[Spec]) -> Spec:
    dealt = chain.from_iterable(zip_longest(*(spec.items for spec in shards)))
    return replace(shards[0], shard=None, items=tuple(filter(None, dealt)))


def calls_to_merge(shards: Sequence[Recording], merged: Ledger) -> Iterator[Call]:
    """Those that `merged` lacks. Every shard passed the canary; the first one's stands for all."""
    for shard in shards:
        ledger, keys = shard.ledger, {q.key for trial in shard.trials() for q in trial.questions}
        for call in ledger.calls:
            wanted = call.key in keys or (call.slot.iteration == 0 and shard is shards[0])
            if wanted and merged.end(call.slot, call.key) != ledger.end(call.slot, call.key):
                yield call
