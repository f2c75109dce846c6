"""The options that several commands share, and the slash commands' `key=value` words."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn

from ..core.errors import AissertError
from ..suites.facts.golden import THRESHOLD_KEYS

BACKENDS = ("auto", "claude", "codex", "openai", "anthropic", "command", "host")
_LONGEST_WAIT = 7 * 24 * 3600


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise AissertError(f"{message}. See `{self.prog} --help`.")

    def takes_value(self, flag: str) -> bool:
        action = self._option_string_actions.get(flag)
        return action is not None and action.nargs != 0


def as_flags(words: Sequence[str], parser: Parser) -> list[str]:
    """Rewrite `golden_set=./golden` as `--golden-set=./golden`, and so on for every option."""
    flags: list[str] = []
    for word in words:
        key, _, value = word.partition("=")
        flag = "--" + key.replace("_", "-")
        is_a_value = bool(flags) and parser.takes_value(flags[-1])
        is_a_pair = "=" in word and re.fullmatch(r"[a-z][a-z_-]*", key) and not is_a_value
        if is_a_pair and parser.takes_value(flag):
            word = f"{flag}={value}"
        elif is_a_pair and not Path(word).exists():
            parser.error(f'"{key}" is not an option')
        flags.append(word)
    return flags


def path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("is empty; give a path")
    return Path(text).expanduser()


def count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number, 1 or more')
    return int(text)


def seconds(text: str) -> float:
    if not 0 < (value := _decimal(text)) <= _LONGEST_WAIT:
        raise argparse.ArgumentTypeError(f'"{text}" is not a number of seconds, above 0')
    return float(value)


def ratio(text: str) -> Fraction:
    if not 0 <= (value := _decimal(text)) <= 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a number from 0 to 1')
    return value


def _decimal(text: str) -> Fraction:
    if not re.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE]-?[0-9]{1,2})?", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a number such as 0.8')
    return Fraction(text)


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


def add_target(parser: Parser) -> None:
    group = parser.add_argument_group("the skill under test")
    group.add_argument("--target-skill", metavar="NAME", help="must be the set's target_skill")
    group.add_argument(
        "--target-skill-file", type=path, metavar="PATH", help="its SKILL.md, or its folder"
    )


def add_thresholds(parser: Parser) -> None:
    group = parser.add_argument_group("gates")
    for name, key in THRESHOLD_KEYS.items():
        flags = (f"--min-{name}", "--" + key.replace("_", "-"))
        group.add_argument(*flags, type=ratio, metavar="X", help="instead of the manifest's")


def thresholds_of(args: argparse.Namespace) -> dict[str, Fraction]:
    given = {name: getattr(args, f"min_{name}") for name in THRESHOLD_KEYS}
    return {name: value for name, value in given.items() if value is not None}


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
    add("--fallback", choices=["host"], help="probe auto's choice once; if it fails, use this")
    add = parser.add_argument_group("running").add_argument
    add("--run-dir", type=path, metavar="DIR", help="the same folder resumes (eval-runs/<time>-..)")
    add("--workers", type=count, default=8, metavar="N", help="calls in flight (default: 8)")
    add("--timeout", type=seconds, default=300.0, metavar="SECONDS", help="per call (default: 300)")
    add("--pause-after", type=seconds, metavar="SECONDS", help="then start no call; resumable")
