"""Parses one command, runs it, and prints its outcome."""

from __future__ import annotations

import argparse
import difflib
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..core.secrets import hide
from ..report import results, terminal
from ..report.gates import EXIT_CODES, verdict
from ..report.summary import one_line, warnings_of
from ..workflows.invocation import Invocation, failure
from .console import ProgressLine, say
from .main import COMMANDS
from .options import Parser, as_flags

_BETWEEN_COLLECTIONS = 50_000  # new objects; a large run keeps millions, and makes few cycles


def execute(name: str, words: Sequence[str]) -> int:
    line, usual = ProgressLine(), gc.get_threshold()
    caller = Caller(say=line.say, progress=line)
    try:
        invocation = parse(name, words)
    except SystemExit:  # after --help
        return 0
    except (Exception, KeyboardInterrupt) as error:
        return _show(failure(name, error, caller), "--json" in words)
    gc.set_threshold(_BETWEEN_COLLECTIONS)
    try:
        outcome = invocation.attempt(caller)
    finally:
        gc.set_threshold(*usual)
    code = _show(outcome, invocation.as_json)
    return 0 if invocation.report_only and code == EXIT_CODES["fail"] else code


def interrupted(name: str, words: Sequence[str]) -> int:
    return _show(failure(name, KeyboardInterrupt(), Caller()), "--json" in words)


def parse(name: str, words: Sequence[str], project: Path = Path()) -> Invocation:
    """A command's module has `configure`, `read`, which makes typed options, and `run`."""
    module_name, summary = COMMANDS[name]
    module = importlib.import_module(f".{module_name}", __package__)
    parser = Parser(prog=f"aissert {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    module.configure(parser)
    parser.add_argument("--json", action="store_true", help="print the results object")
    parser.add_argument("--report-only", action="store_true", help="exit 0 on a failed gate")
    flags = tuple(as_flags(words, parser, project))
    args = parser.parse_args(flags, argparse.Namespace(name=name))
    return Invocation(name, flags, module.read(args), module.run, args.report_only, args.json)


def refuse(words: Sequence[str], names: Sequence[str], usage: str) -> int:
    say(usage + "\n")
    given = " ".join(word for word in words[:2] if not word.startswith("-"))
    close = difflib.get_close_matches(given, names, 1)
    close = close or difflib.get_close_matches(given.partition(" ")[0], names, 1)
    mend = f'Did you mean "{close[0]}"?' if close else "Choose one of the above."
    cause = f'"{given}" is not a command.' if given else "No command was given."
    if group := [f'"{name}"' for name in names if name.startswith(f"{given} ")]:
        mend = f"Give {' or '.join(group)}."
    return _show(failure("usage", AissertError(f"{cause} {mend}"), Caller()), "--json" in words)


def _show(result: Outcome, as_json: bool) -> int:
    report = result.report
    if as_json:
        _print(results.of_outcome(result))
        for note in report.notes:
            say(one_line(note))
    else:
        _print(terminal.render(report) if result.text is None else result.text)
    if as_json or result.warnings_to_stderr:
        for warning in warnings_of(report):
            say(f"warning: {one_line(warning)}")
    for error in report.errors:
        say(f"error: {one_line(error)}")
    for line in result.afterwards:
        say(line)
    return EXIT_CODES[verdict(report)]


def _print(text: str) -> None:
    try:
        print(hide(text), end="", flush=True)
    except BrokenPipeError:  # `| head` has seen enough, and the exit code is still the verdict
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
