"""Runs one command. Every fault ends here as exit 2, so that none can pass for a failed gate."""

from __future__ import annotations

import argparse
import difflib
import gc
import importlib
import os
import sys
import traceback
from collections.abc import Sequence
from types import ModuleType

from ..core.caller import Caller
from ..core.errors import INTERRUPTED, AissertError, explain
from ..core.files import to_json
from ..core.outcome import Outcome
from ..core.report import Report
from ..report import results, terminal
from ..report.gates import EXIT_CODES, verdict
from ..report.summary import one_line, warnings_of
from .console import ProgressLine, say
from .main import COMMANDS
from .options import Parser, as_flags

_BETWEEN_COLLECTIONS = 50_000  # new objects; a large run keeps millions, and makes few cycles
_KINDS = {"smoke": "eval", "check": "eval", "demo": "eval"}


def execute(name: str, words: Sequence[str]) -> int:
    try:
        args = parse(name, words)
    except SystemExit:  # after --help
        return 0
    except (Exception, KeyboardInterrupt) as error:
        return _show(_failure(name, _problems(error)), "--json" in words)
    code = _show(attempt(args), args.json)
    return 0 if args.report_only and code == EXIT_CODES["fail"] else code


def parse(name: str, words: Sequence[str]) -> argparse.Namespace:
    summary = COMMANDS[name][1]
    parser = Parser(prog=f"aissert {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    _module(name).configure(parser)
    parser.add_argument("--json", action="store_true", help="print the results object")
    parser.add_argument("--report-only", action="store_true", help="exit 0 on a failed gate")
    flags = as_flags(words, parser)
    args = parser.parse_args(flags)
    args.name, args.words = name, flags
    return args


def attempt(args: argparse.Namespace) -> Outcome:
    usual = gc.get_threshold()
    gc.set_threshold(_BETWEEN_COLLECTIONS)
    try:
        module = _module(args.name)
        caller = Caller((*args.name.split(), *args.words), say=say, progress=ProgressLine())
        result: Outcome = (
            module.run(module.read(args), caller) if hasattr(module, "read") else module.run(args)
        )
    except (Exception, KeyboardInterrupt) as error:
        return _failure(args.name, _problems(error))
    finally:
        gc.set_threshold(*usual)
    return result


def _module(name: str) -> ModuleType:
    return importlib.import_module(f".{COMMANDS[name][0]}", __package__)


def _problems(error: BaseException) -> Sequence[str]:
    if isinstance(error, AissertError):
        return error.problems
    if isinstance(error, KeyboardInterrupt):
        return [INTERRUPTED]
    if isinstance(error, OSError):
        return [explain(error)]
    traceback.print_exc()
    return [f"aissert itself failed ({error!r}). Please report this, with the lines above."]


def refuse(words: Sequence[str], names: Sequence[str], usage: str) -> int:
    say(usage + "\n")
    given = " ".join(word for word in words[:2] if not word.startswith("-"))
    close = difflib.get_close_matches(given, names, 1)
    close = close or difflib.get_close_matches(given.partition(" ")[0], names, 1)
    mend = f'Did you mean "{close[0]}"?' if close else "Choose one of the above."
    cause = f'"{given}" is not a command.' if given else "No command was given."
    if group := [f'"{name}"' for name in names if name.startswith(f"{given} ")]:
        mend = f"Give {' or '.join(group)}."
    return _show(_failure("usage", [f"{cause} {mend}"]), "--json" in words)


def _failure(name: str, problems: Sequence[str]) -> Outcome:
    return Outcome(Report(_KINDS.get(name, name.split()[0]), errors=tuple(problems)), text="")


def _show(result: Outcome, as_json: bool) -> int:
    report = result.report
    if as_json:
        _print(results.render(report) if result.data is None else to_json(result.data))
        for line in (*report.notes, *(f"warning: {warning}" for warning in warnings_of(report))):
            say(one_line(line))
    else:
        _print(terminal.render(report) if result.text is None else result.text)
    for error in report.errors:
        say(f"error: {one_line(error)}")
    for line in result.afterwards:
        say(line)
    return EXIT_CODES[verdict(report)]


def _print(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:  # `| head` has seen enough, and the exit code is still the verdict
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
