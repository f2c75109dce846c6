"""Turns the options into the backends that will answer a run's requests.

Each function raises, before any folder is made, if a backend cannot be used.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.request import ModelRef
from .auto import FOR_COMMAND, detect, installed_agent
from .base import Host, HostSettings, agent_adapter
from .binding import BoundBackend, bind, model_ref
from .options import AUTO, ModelOptions
from .table import HOSTS, capabilities_of, names_with, service_of

COMMAND_ALONE = "--backend command and --command CMD go together. Give both or neither."
NEEDS_PRICES = "--max-cost needs --input-price and --output-price on this backend."


@dataclass(frozen=True)
class Choice:
    """The backend of the skill under test, and that of the judges. They may be one."""

    target: BoundBackend
    judge: BoundBackend


def choose(
    options: ModelOptions, caller: Caller, model: str = "", judge_model: str = "", earlier: str = ""
) -> Choice:
    """`model` and `judge_model` are the ones that the suite pins; the options outrank them.

    `earlier` names the backend that the run folder used before, which `auto` keeps to.
    """
    try:
        target, judge = _settings(options, caller, options.model or model, judge_model, earlier)
        first = _checked(target)
        if (model_ref(judge), judge.key_variable) == (first.model, target.key_variable):
            return Choice(first, first)
        return Choice(first, replace(_checked(judge), for_judges=True))
    except AissertError:
        if options.dry_run:
            return NO_BACKEND
        raise


def choose_each(
    options: ModelOptions, caller: Caller, models: Sequence[str], judge_model: str, earlier: str
) -> tuple[Choice, list[BoundBackend]]:
    """The first model and the one judge of them all; and the other models, on the same backend."""
    choice = choose(options, caller, models[0], judge_model, earlier)
    if choice is NO_BACKEND or not (settings := choice.target.settings):
        return choice, []
    if capabilities_of(settings.name).relayed:
        raise AissertError(
            "The host backend has only the conversation's own model, so it cannot run --models. "
            "Give another --backend."
        )
    judge = choice.judge.model
    caller.say(f"Judge of every model: {judge.model or 'the default'} ({judge.backend})")
    return choice, [_checked(replace(settings, model=model)) for model in models[1:]]


def choose_judge(
    options: ModelOptions, caller: Caller, pinned: str = "", earlier: str = ""
) -> Choice:
    """For a command that runs no skill: both sides are the judges'."""
    options = _for_judges_alone(options)
    model = options.judge_model or options.model or pinned
    backend = options.judge_backend or options.backend
    alike = replace(options, backend=backend, base_url=options.base_url or options.judge_base_url)
    try:
        judge = _checked(_settings(alike, caller, model, "", earlier)[1])
    except AissertError:
        if options.dry_run:
            return NO_BACKEND
        raise
    return Choice(judge, judge)


def _for_judges_alone(options: ModelOptions) -> ModelOptions:
    """`ci` passes on a whole eval's options. Drop the command and URL of a target elsewhere."""
    target = FOR_COMMAND if options.backend == AUTO and options.command else options.backend
    if not options.judge_backend or target in (AUTO, options.judge_backend):
        return options
    can = capabilities_of(target)
    return replace(
        options,
        command=None if can.needs_command else options.command,
        base_url=None if can.has_url else options.base_url,
    )


def choose_decider(options: ModelOptions, caller: Caller, model: str, earlier: str = "") -> Choice:
    """For a pack. `model` is the default of a host with `native_decisions`, and of no other."""
    if not capabilities_of(options.backend).native_decisions:
        return choose(options, caller, earlier=earlier)
    if options.command:
        raise AissertError(COMMAND_ALONE)
    if options.dry_run:
        return NO_BACKEND
    service = service_of(options.backend)
    url = (options.base_url or service.usual_url).rstrip("/")
    settings = HostSettings(options.backend, options.model or model)
    decider = _checked(replace(settings, url=url, key_variable=service.key_variable))
    return Choice(decider, decider)


def agent_host(
    requested: str | None,
    caller: Caller,
    *,
    command: str | None = None,
    dry_run: bool = False,
    takes_command: bool = False,
) -> str:
    """The host that runs a scenario or a trigger query.

    `takes_command` is whether the suite has `--command`, so that an error may suggest it.
    """
    if requested and requested != AUTO:
        return requested
    if command:
        return FOR_COMMAND
    name = installed_agent() or (names_with("agent")[0] if dry_run else None)
    if name is None:
        other = ", or give your own agent with --command CMD" if takes_command else ""
        raise AissertError(
            f"No host was found. Install Claude Code or Codex{other}. If one is not on PATH, "
            "set AISSERT_CLAUDE or AISSERT_CODEX to its program."
        )
    caller.say(f"Backend: {name}")
    return name


def agent_ref(host: str, model: str | None, command: str | None = None) -> ModelRef:
    """The `model` of what `bind_agent` would return. The host need not be installed."""
    return model_ref(HostSettings(host, model or "", command or ""))


def bind_agent(
    host: str, model: str | None, command: str | None = None, folder: Path = Path()
) -> BoundBackend:
    """The agent of a scenario or a trigger query. `folder` is the caller's.

    The user's settings for the host are not read yet, since a scripted session never uses them.
    """
    if capabilities_of(host).agent:
        agent_adapter(host).require_program(host)
    return bind(HostSettings(host, model or "", command or "", folder.absolute()))


def _checked(settings: HostSettings) -> BoundBackend:
    HOSTS[settings.name].load().check(settings)
    return bind(settings)


def _refuse_to_open(run_folder: Path) -> Host:
    raise AissertError("--dry-run calls no model.")


# An estimate needs no model to be at hand.
_ABSENT = BoundBackend(ModelRef(FOR_COMMAND), _refuse_to_open)
NO_BACKEND = Choice(_ABSENT, _ABSENT)


def _settings(
    options: ModelOptions, caller: Caller, model: str, judge_model: str, earlier: str
) -> tuple[HostSettings, HostSettings]:
    """The target's, and the judges'."""
    target = detect(options, caller, model, earlier) if options.backend == AUTO else options.backend
    judge = options.judge_backend or target
    for name in (target, judge):
        if not capabilities_of(name).judges:
            known = ", ".join((AUTO, *names_with("judges")))
            raise AissertError(f'"{name}" is no backend for this command. Choose from {known}.')
    judge_model = options.judge_model or judge_model or (model if judge == target else "")
    sides = ((capabilities_of(target), model), (capabilities_of(judge), judge_model))
    if any(can.needs_command for can, _ in sides) != bool(options.command):
        raise AissertError(COMMAND_ALONE)
    if any(can.relayed and named for can, named in sides):
        caller.say(
            "The host backend uses the conversation's own model, not the one that was named."
        )
    is_priced = options.input_price is not None or all(can.reports_cost for can, _ in sides)
    if options.max_cost is not None and not is_priced:
        raise AissertError(NEEDS_PRICES)
    here, there = _urls(options, target, judge)

    def side(name: str, model: str, url: str, own_key: str) -> HostSettings:
        settings = HostSettings(name, model, options.command or "", caller.folder.absolute())
        if not url:
            return settings
        # With one API at two URLs, the usual key belongs to the usual URL and goes nowhere else.
        is_foreign = target == judge and here != there and url != service_of(name).usual_url
        key = own_key if is_foreign or own_key in os.environ else service_of(name).key_variable
        return replace(settings, url=url, key_variable=key, max_tokens=options.max_tokens)

    return (
        side(target, model, here, "AISSERT_TARGET_API_KEY"),
        side(judge, judge_model, there, "AISSERT_JUDGE_API_KEY"),
    )


def _urls(options: ModelOptions, target: str, judge: str) -> tuple[str, str]:
    """`--base-url` is the target's, and the judges' too unless they use another API or URL."""
    apis = names_with("has_url")
    if options.base_url and target not in apis and judge not in apis:
        raise AissertError(f"--base-url is for the {' and '.join(apis)} backends. Choose one.")
    if options.judge_base_url and judge not in apis:
        raise AissertError(f"--judge-base-url needs --judge-backend {' or '.join(apis)}.")

    def url(name: str, given: str | None) -> str:
        return (given or service_of(name).usual_url).rstrip("/") if name in apis else ""

    shared = options.base_url if judge == target or target not in apis else None
    return url(target, options.base_url), url(judge, options.judge_base_url or shared)
