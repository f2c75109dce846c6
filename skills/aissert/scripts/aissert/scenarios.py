"""Runs scenarios from Python, as `aissert scenario` does. `run` is the whole public surface."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

__all__ = ["run"]


def run(
    path: str | os.PathLike[str],
    backend: str | Mapping[str, str] = "auto",
    *,
    options: Sequence[str] = (),
) -> dict[str, Any]:
    """Run a folder of scenarios, or one file, and return the object that `--json` prints.

    `backend` is one for all, or maps the ids of the scenarios to run to a backend for each.
    `options` are further words of the command line. Bad input raises `ValueError`.
    """
    from .cli import scenario
    from .cli.console import ProgressLine, say
    from .cli.options import Parser
    from .core.caller import Caller
    from .core.errors import AissertError
    from .core.secrets import hide
    from .report import results

    if isinstance(backend, str):
        chosen = [f"--backend={backend}"]
    elif not (chosen := [f"--case={name}={host}" for name, host in backend.items()]):
        raise ValueError("backend: names no scenario. Give at least one.")
    words = [f"--path={os.fspath(path)}", *chosen, *map(str, options)]
    parser = Parser(prog="aissert scenario", add_help=False)
    scenario.configure(parser)
    parser.set_defaults(name="scenario")
    try:
        caller = Caller(("scenario", *words), say=say, progress=ProgressLine())
        report = scenario.run(scenario.read(parser.parse_args(words)), caller).report
    except AissertError as error:
        raise ValueError(str(error)) from None
    found: dict[str, Any] = json.loads(hide(results.render(report)))
    return found
