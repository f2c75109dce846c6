"""`golden init`."""

from __future__ import annotations

import argparse

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..workflows.authoring.kinds import DEFAULT_KIND, KINDS
from ..workflows.golden_init import InitOptions, init_set
from . import golden_place, options
from .console import ask, has_person


def configure(parser: options.Parser) -> None:
    summary = "the new set's folder, or the skill to start one for"
    parser.add_argument("path", nargs="?", type=options.path, metavar="PATH", help=summary)
    summary = f"what the skill does (default: ask at a terminal, and else {DEFAULT_KIND})"
    parser.add_argument("--kind", choices=list(KINDS), help=summary)
    golden_place.configure(parser)


def read(args: argparse.Namespace) -> InitOptions:
    return InitOptions(args.path, golden_place.read(args), args.kind)


def run(options: InitOptions, caller: Caller) -> Outcome:
    return init_set(options, caller, _ask_for_kind)


def _ask_for_kind() -> str | None:
    if not has_person():
        return None
    lines = "".join(f"\n  {name:8} {kind.does}" for name, kind in KINDS.items())
    keys = {name[0]: name for name in KINDS}
    key = ask(f"What kind of skill is it?{lines}", {**keys, "q": "quit"})
    if key == "q":
        raise AissertError(
            "No kind was chosen, so nothing is written. Run it again, or give --kind."
        )
    return keys[key]
