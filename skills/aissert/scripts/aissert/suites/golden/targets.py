"""Where a run's trials come from: the skill, outputs made elsewhere, or an earlier run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.digest import digest
from ...core.errors import AissertError
from ...core.files import shown
from ...core.request import TARGET, Request, Slot, Variant
from ...core.secrets import hide_within
from ...core.workspace import Workspace
from ...grading.items import Item
from ...grading.replies import brief
from ...grading.trial import Trial, trials_in
from ...runs.exchange import Call, Exchange
from ...runs.recording import Recording
from ...runs.requests import KEY_LENGTH, context_of
from ..command_files import command_files
from ..skill_texts import target_system
from .spec import Spec


@dataclass(frozen=True)
class Target:
    """A trial's first request. With `given` calls it is answered already, and no skill runs.

    `later` then has the rest of its conversation.
    """

    item: Item
    request: Request
    given: Sequence[Call] = ()
    later: Sequence[tuple[Request, Sequence[Call]]] = ()


@dataclass(frozen=True)
class Layout:
    """What all of a run's workspaces share: the folders to hide, and the set's own folder."""

    hidden: tuple[Path, ...] = ()
    suite: Path | None = None

    def workspace(self, item: Item, variant: Variant | None = None) -> Workspace:
        skill = variant.skill if variant else None
        capture, scripts = item.capture, command_files(item.capture.commands, self.suite)
        given = Workspace(skill, item.agent_config, self.hidden, capture, self.suite)
        return replace(given, oracle_files=scripts, conversation=item.conversation)


def _slots(item: Item, spec: Spec) -> Iterator[Slot]:
    for iteration in range(1, spec.iterations + 1):
        yield from (Slot(item.id, iteration, TARGET, 0, variant) for variant in spec.variants)


def to_run(spec: Spec, variants: Sequence[Variant], layout: Layout) -> Iterator[Target]:
    by_name = {variant.name: variant for variant in variants}
    systems = {v.name: target_system(v.skill) if v.skill else "" for v in variants}
    for item in spec.items:
        places = {name: layout.workspace(item, variant) for name, variant in by_name.items()}
        contexts = {name: context_of(place) for name, place in places.items()}
        payload = {"input": item.snapshot}
        for slot in _slots(item, spec):
            name = slot.variant
            told = (payload, systems[name], "", None, contexts[name])
            yield Target(item, Request(slot, by_name[name].model, *told, workspace=places[name]))


def to_regrade(spec: Spec, run: Recording, layout: Layout) -> list[Target]:
    """The trials as that run stored them. Raises unless it holds every one."""
    held = {trial.target.slot: trial for trial in trials_in(run.exchanges, spec.items)}
    targets, lacking = [], dict[str, dict[str, None]]()
    for item in spec.items:
        for slot in _slots(item, spec):
            if cause := _unfit(held.get(slot), item):
                lacking.setdefault(cause, {})[item.id] = None
            else:
                targets.append(_given(held[slot], item, layout, lambda e: e.request))
    if lacking:
        raise AissertError(
            *(
                f"{shown(run.folder)}: {cause}: {brief(list(ids))}."
                for cause, ids in lacking.items()
            ),
            "--regrade never runs the skill. Choose other items with --item, or give --reuse, "
            "which runs it where it must.",
        )
    return targets


def as_variant(trials: Iterable[Trial], spec: Spec, name: str, layout: Layout) -> Iterator[Target]:
    """Another run's trials, to be graded in this one under that variant's name."""
    items = {item.id: item for item in spec.items}

    def moved(stored: Exchange) -> Request:
        key = digest(stored.call.identity if stored.call else stored.key, name)[:KEY_LENGTH]
        return replace(stored.request, slot=replace(stored.slot, variant=name), key=key)

    return (_given(trial, items[trial.item.id], layout, moved) for trial in trials)


def _given(
    trial: Trial, item: Item, layout: Layout, request_of: Callable[[Exchange], Request]
) -> Target:
    first = replace(request_of(trial.target), workspace=layout.workspace(item))
    later = [(request_of(exchange), reused(exchange)) for exchange in trial.later]
    return Target(item, first, reused(trial.target), later)


def reused(exchange: Exchange) -> list[Call]:
    """Its calls, marked as another run's."""
    return [replace(call, origin=call.identity) for call in exchange.attempts]


def _unfit(trial: Trial | None, item: Item) -> str:
    """Why that evidence says nothing about the item as it is now, if so."""
    if trial is None or not trial.has_run:
        return "holds no finished trial, or too few, of"
    stored, capture, evidence = trial.target, item.capture, trial.answer.evidence
    context = stored.request.context
    if context.get("conversation", "") != item.conversation:
        return "had other turns, or another user, for"
    given = digest(stored.payload["input"], hide_within(context.get("agent", {})))
    scripts = item.agent_config.server_files
    is_same = given == digest(item.snapshot, hide_within(item.agent_config.to_json()))
    if not is_same or context.get("servers", scripts) != scripts:
        return "was given another input, or other tools or files, for"
    ran = {result.command for result in evidence.commands} if evidence else set()
    can_run = ran.issuperset(capture.commands) or bool(evidence and evidence.restorable)
    has_files = {*capture.files} <= {*context.get("files", ())}
    has_texts = {*capture.texts} <= {*context.get("texts", ())}
    has_calls = evidence is not None or not item.oracles
    if not (can_run and has_files and has_texts and has_calls):
        return "did not keep the files that are now checked in"
    return ""
