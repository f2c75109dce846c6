"""The options that several commands share, and the slash commands' `key=value` words."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from ..core.errors import AissertError
from ..formats import arguments
from ..grading.metrics import CORE_RATES, RATES
from ..hosts.table import names_with
from ..runs.options import TIMEOUT, WORKERS
from ..suites.golden.spec import GATE_ON
from ..workflows.gate_options import threshold

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Options = TypeVar("Options", bound="DataclassInstance")
BACKENDS = ("auto", *names_with("judges"))
COUNT_SESSIONS = "check the files and count the sessions, and start none"
T = TypeVar("T")


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise AissertError(f"{message}. See `{self.prog} --help`.")

    def format_help(self) -> str:
        """The usage line names only what must be given; the options follow it anyway."""
        needed = [
            action for action in self._actions if action.required or not action.option_strings
        ]
        line = argparse.HelpFormatter(self.prog, width=200)
        line.add_usage(None, needed, [], prefix="")
        self.usage = f"{line.format_help().strip()} [options]"
        return super().format_help()

    def takes_value(self, flag: str) -> bool:
        action = self._option_string_actions.get(flag)
        return action is not None and action.nargs != 0


def as_flags(words: Sequence[str], parser: Parser, project: Path) -> list[str]:
    """Rewrite `golden_set=./golden` as `--golden-set=./golden`, and so on for every option."""
    flags: list[str] = []
    for word in words:
        key, _, value = word.partition("=")
        flag = "--" + key.replace("_", "-")
        is_a_value = bool(flags) and parser.takes_value(flags[-1])
        is_a_pair = "=" in word and re.fullmatch(r"[a-z][a-z_-]*", key) and not is_a_value
        if is_a_pair and parser.takes_value(flag):
            word = f"{flag}={value}"
        elif is_a_pair and not (project / word).exists():
            parser.error(f'"{key}" is not an option')
        flags.append(word)
    return flags


def argument(check: Callable[[str], T]) -> Callable[[str], T]:
    """`check` as an argument's `type`, so that the parser shows its complaint."""

    def checked(text: str) -> T:
        try:
            return check(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return checked


path, count = argument(arguments.path), argument(arguments.count)
whole = argument(lambda text: arguments.count(text, least=0))
seconds, ratio = argument(arguments.seconds), argument(arguments.ratio)
amount = argument(arguments.amount)


def canary(text: str) -> Path | str | None:
    return path(text) if text and text != "off" else text or None


@argument
def _gate(text: str) -> tuple[str, Fraction]:
    key, _, value = text.partition("=")
    return key, threshold(key, value)


def fill(kind: type[Options], args: argparse.Namespace, **given: object) -> Options:
    """Typed options, with each field from `given` or else from the argument of its name."""
    names = {field.name for field in fields(kind)}
    parsed = {name: value for name, value in vars(args).items() if name in names}
    frozen = {name: tuple(v) if isinstance(v, list) else v for name, v in parsed.items()}
    gates = {"gate": dict(args.gate)} if "gate" in parsed else {}
    return kind(**{**frozen, **gates, **given})


def add_folder(parser: Parser, name: str, flag: str, summary: str) -> None:
    """A folder that may be given by position or by its flag; `folder_of` reads it."""
    parser.add_argument("folder", nargs="?", type=path, metavar=name, help=summary)
    parser.add_argument(flag, dest="flagged", type=path, metavar="DIR", help=f"the same as {name}")
    parser.set_defaults(folder_name=f"{name}, {summary}")


def folder_of(args: argparse.Namespace) -> Path:
    given: set[Path] = {folder for folder in (args.folder, args.flagged) if folder}
    if len(given) != 1:
        cause = "is given twice" if given else "is missing"
        raise AissertError(f"{args.folder_name}, {cause}. See `aissert {args.name} --help`.")
    return given.pop()


def optional_folder(args: argparse.Namespace) -> Path | None:
    return folder_of(args) if args.folder or args.flagged else None


def add_target(parser: Parser) -> None:
    group = parser.add_argument_group("the skill under test")
    group.add_argument("--target-skill", metavar="NAME", help="must be the set's target_skill")
    group.add_argument(
        "--target-skill-file", type=path, metavar="PATH", help="its SKILL.md, or its folder"
    )


def add_thresholds(parser: Parser) -> None:
    add = parser.add_argument_group("gates").add_argument
    for name in CORE_RATES:
        flags = (f"--min-{name}", "--" + RATES[name].gate_key.replace("_", "-"))
        add(*flags, type=ratio, metavar="X", help="instead of the manifest's")
    add("--gate", type=_gate, action="append", default=[], metavar="KEY=X", help="any other gate")
    add("--gate-on", choices=GATE_ON, help="the mean (default), or the 95%% interval's worse end")


def add_prices(parser: Parser) -> None:
    add = parser.add_argument_group("prices, instead of the host's own figure").add_argument
    add("--input-price", type=amount, metavar="USD", help="for a million tokens in")
    add("--output-price", type=amount, metavar="USD", help="for a million tokens out")


def add_running(parser: Parser) -> None:
    """The options of every command that calls a model."""
    add = parser.add_argument_group("models").add_argument
    add("--backend", choices=BACKENDS, default="auto", help="who answers (default: auto)")
    add("--command", metavar="CMD", help="for --backend command: job on stdin, reply on stdout")
    add("--base-url", metavar="URL", help="for the openai and anthropic backends")
    add("--max-tokens", type=count, metavar="N", help="for those two: the longest reply")
    add("--judge-backend", choices=BACKENDS[1:], help="if the judges run elsewhere")
    add("--judge-base-url", metavar="URL", help="if the judges' API is elsewhere")
    add("--model", metavar="ID", help="the model for every job")
    add("--judge-model", metavar="ID", help="the model for the extractor and the judges")
    add("--model-id", metavar="ID", help="a label to record in the results")
    add(
        "--fallback",
        choices=names_with("relayed"),
        help="probe auto's choice once; if it fails, use this",
    )
    add_limits(parser, "estimate calls and tokens, and call no model")


def add_limits(parser: Parser, dry_run: str) -> None:
    add = parser.add_argument_group("running").add_argument
    add("--run-dir", type=path, metavar="DIR", help="the same folder resumes (eval-runs/<time>-..)")
    add("--workers", type=count, default=WORKERS, metavar="N", help="calls in flight (default: 8)")
    add(
        "--timeout",
        type=seconds,
        default=TIMEOUT,
        metavar="SECONDS",
        help="per call (default: 300)",
    )
    add("--pause-after", type=seconds, metavar="SECONDS", help="then start no call; resumable")
    add("--max-calls", type=count, metavar="N", help="then stop; resumable")
    add("--max-cost", type=amount, metavar="USD", help="then stop; resumable")
    add("--rpm", type=count, metavar="N", help="start at most this many calls a minute")
    add("--dry-run", action="store_true", help=dry_run)
    add_prices(parser)
