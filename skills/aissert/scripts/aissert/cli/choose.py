"""Picks the backends that will answer a run's jobs."""

from __future__ import annotations

import argparse
import os
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.attempt import AttemptFailed, Busy
from ..core.errors import AissertError
from ..core.request import RECALL, ModelRef, Request, Slot
from ..hosts.api.dialects import DIALECTS
from ..hosts.claude import install as claude
from ..hosts.codex import homes as codex
from ..report.summary import one_line
from ..suites.golden.spec import load_spec
from .console import say
from .options import BACKENDS
from .seats import Address, BoundBackend, seat, typesafe_seat, usual_url

PROBE = Request(Slot("probe", 0, RECALL), "", "Reply with the word: ok", "Are you there?", None, {})
NO_MODEL = (
    "No model is available. Install Claude Code or Codex and log in; or set ANTHROPIC_API_KEY or "
    "OPENAI_API_KEY and give --model; or give --base-url and --model for a local server such as "
    "Ollama; or give --command CMD. `aissert demo` needs no model."
)
_COMMAND_ALONE = "--backend command and --command CMD go together. Give both or neither."
_PROBE_SECONDS = 60.0
_HOSTS = {"claude": claude.find_program, "codex": codex.find_program}


@dataclass(frozen=True)
class Choice:
    target: BoundBackend
    judge: BoundBackend


def choose(
    args: argparse.Namespace, model: str = "", judge_model: str = "", *, runs_skill: bool = True
) -> Choice:
    """`model` and `judge_model` are the ones that the suite pins; flags outrank them."""
    try:
        return _choose(args, args.model or model, judge_model, runs_skill)
    except AissertError:
        if not args.dry_run:
            raise
        return _nobody(args)


def choose_typesafe(args: argparse.Namespace, model: str) -> Choice:
    """For packs alone. `--model` outranks `model`."""
    if args.command:
        raise AissertError(_COMMAND_ALONE)
    if args.dry_run:
        return _nobody(args)
    return Choice(*[typesafe_seat(args.model or model, args.base_url)] * 2)


def _nobody(args: argparse.Namespace) -> Choice:
    """An estimate needs no model to be at hand."""
    return Choice(*[replace(seat("host", "", Address(), args), who=ModelRef("command"))] * 2)


def _choose(args: argparse.Namespace, model: str, judge_model: str, runs_skill: bool) -> Choice:
    target = args.backend if args.backend != "auto" else _auto(args, model)
    judge = args.judge_backend or target
    judge_model = args.judge_model or judge_model or (model if judge == target else "")
    if ("command" in (target, judge)) != bool(args.command):
        raise AissertError(_COMMAND_ALONE)
    if (target == "host" and model) or (judge == "host" and judge_model):
        say("The host backend uses the conversation's own model, not the one that was named.")
    if args.max_cost is not None and args.input_price is None and {target, judge} != {"claude"}:
        raise AissertError("--max-cost needs --input-price and --output-price on this backend.")
    here, there = _addresses(args, target, judge)
    if not runs_skill:
        return Choice(*[seat(judge, judge_model, there, args)] * 2)
    first = seat(target, model, here, args)
    if (target, here) == (judge, there) and (model == judge_model or judge == "host"):
        return Choice(first, first)
    return Choice(first, seat(judge, judge_model, there, args))


def choose_judge(args: argparse.Namespace, pinned: str = "") -> Choice:
    """For commands that run no skill."""
    same = {
        "backend": args.judge_backend or args.backend,
        "model": args.judge_model or args.model or pinned,
        "base_url": args.judge_base_url or args.base_url,
    }
    return choose(argparse.Namespace(**{**vars(args), **same}), runs_skill=False)


def _addresses(args: argparse.Namespace, target: str, judge: str) -> tuple[Address, Address]:
    """`--base-url` is the target's, and the judges' too unless they use another API or URL."""
    if args.base_url and not {target, judge} & set(DIALECTS):
        raise AissertError("--base-url is for the openai and anthropic backends. Choose one.")
    if args.judge_base_url and judge not in DIALECTS:
        raise AissertError("--judge-base-url needs --judge-backend openai or anthropic.")
    shared = args.base_url if judge == target or target not in DIALECTS else None
    urls = [
        (given or usual_url(name)).rstrip("/") if name in DIALECTS else ""
        for name, given in ((target, args.base_url), (judge, args.judge_base_url or shared))
    ]

    def address(name: str, url: str, own_key: str) -> Address:
        if not url:
            return Address()
        # With one API at two URLs, the usual key belongs to the usual URL and goes nowhere else.
        foreign = target == judge and urls[0] != urls[1] and url != usual_url(name)
        own = foreign or own_key in os.environ
        return Address(url, own_key if own else DIALECTS[name].key_variable)

    here = address(target, urls[0], "AISSERT_TARGET_API_KEY")
    return here, address(judge, urls[1], "AISSERT_JUDGE_API_KEY")


def _auto(args: argparse.Namespace, model: str) -> str:
    if args.command and args.judge_backend != "command":
        return "command"
    with suppress(AissertError):
        earlier = load_spec(args.run_dir).target.backend if args.run_dir else None
        if earlier and earlier in BACKENDS and earlier != "command":
            return _chosen(earlier, "as before in this run folder")
    if args.base_url and args.judge_backend not in DIALECTS:
        return _chosen("openai", "since --base-url is given")
    parent, name = _parent_host(), installed_host()
    if args.fallback and not args.dry_run:
        name = parent or name or "claude"
        if fault := _probe(name, model, args):
            if parent == "codex":  # which has no plugin subagents to fall back on
                raise AissertError(f"Codex workers do not work here: {fault}")
            say(f"Headless workers do not work here ({one_line(fault)})")
            return _chosen("host", "this conversation's subagents answer, which is slower")
    return _chosen(name, str(_HOSTS[name]())) if name else _configured_api()


def installed_host() -> str | None:
    """The one whose session this command runs in comes first."""
    return next((host for host in (_parent_host(), *_HOSTS) if host and _HOSTS[host]()), None)


def _configured_api() -> str:
    for name in ("anthropic", "openai"):
        for variable in (DIALECTS[name].key_variable, DIALECTS[name].url_variable):
            if os.environ.get(variable):
                return _chosen(name, f"since {variable} is set")
    raise AissertError(NO_MODEL)


def _chosen(name: str, reason: str) -> str:
    say(f"Backend: {name} ({reason})")
    return name


def _parent_host() -> str | None:
    if os.environ.get("CODEX_THREAD_ID"):
        return "codex"
    return "claude" if os.environ.get("CLAUDECODE") else None


def _probe(name: str, model: str, args: argparse.Namespace) -> str | None:
    """Why a worker cannot answer, if it cannot."""
    try:
        with closing(seat(name, model, Address(), args).open(Path())) as backend:
            backend.call(PROBE, _PROBE_SECONDS)
    except Busy:
        return None
    except (AissertError, AttemptFailed, OSError) as fault:
        return str(fault)
    return None
