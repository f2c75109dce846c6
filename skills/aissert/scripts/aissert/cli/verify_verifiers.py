"""Picks the verifier for `verify`, from its options."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from ..core.errors import AissertError
from ..core.report import Report
from ..suites.verify.verifiers.command import own_command
from ..suites.verify.verifiers.eval_run import recorded_eval
from ..suites.verify.verifiers.interface import Verifier
from ..suites.verify.verifiers.local import flaky, local
from ..suites.verify.verifiers.template import DEFAULT_CHECKOUT, verification_template
from . import options

_ALIASES = {"local-demo": "local", "local-demo-flaky": "flaky"}
LOCAL = ("local", "flaky")
NAMES = (*LOCAL, "eval", "verification-template", "command")
# The options that mean something to some verifiers only.
_READERS = {
    **dict.fromkeys(("--only", "--list", "--auto-mutate"), LOCAL),
    "--eval-run": ("eval",),
    "--verification-template-path": ("verification-template",),
    "--command": ("command",),
}


def configure(parser: options.Parser) -> None:
    add = parser.add_argument_group("verifiers").add_argument
    add("--verifier", choices=(*NAMES, *_ALIASES), help="who checks (default: local)")
    add("--eval-run", type=options.path, metavar="RUN", help="for eval: the run's folder")
    add(
        "--verification-template-path",
        type=options.path,
        metavar="DIR",
        help=f"that framework's checkout (default: {DEFAULT_CHECKOUT})",
    )
    add("--command", metavar="CMD", help="for command: request on stdin, result on stdout")
    add("--requirement", type=options.path, metavar="FILE", help="what the skill was made for")
    add("--spec", type=options.path, metavar="FILE", help="what it was made from")


def is_local(args: argparse.Namespace) -> bool:
    return _ALIASES.get(args.verifier, args.verifier or "local") in LOCAL


def words_of(args: argparse.Namespace) -> list[str]:
    """The options that a replay needs again, since a replay file names only the verifier."""
    flags = ("--eval-run", "--verification-template-path", "--command", "--requirement", "--spec")
    return [word for flag in flags if (value := _value(args, flag)) for word in (flag, str(value))]


def _value(args: argparse.Namespace, flag: str) -> object:
    return getattr(args, flag[2:].replace("-", "_"))


def choose(args: argparse.Namespace, default: str) -> tuple[str, Verifier]:
    name: str = _ALIASES.get(args.verifier, args.verifier or default)
    for flag, readers in _READERS.items():
        if _value(args, flag) and name not in readers:
            raise AissertError(f"{flag}: is for --verifier {readers[0]}, not {name}. Drop one.")
    if name == "eval":
        if not args.eval_run:
            raise AissertError("--verifier eval needs a run. Give its folder as --eval-run RUN.")
        return name, partial(recorded_eval, partial(_check_run, args.eval_run))
    if name == "command":
        if not args.command:
            raise AissertError("--verifier command needs a program. Give it as --command CMD.")
        return name, partial(own_command, args.command)
    if name == "verification-template":
        checkout = args.verification_template_path or DEFAULT_CHECKOUT
        return name, partial(verification_template, checkout)
    return name, flaky if name == "flaky" else local


def _check_run(run: Path, skill: Path) -> Report:
    from . import check  # loads the whole fact pipeline, which no other verifier needs

    parser = options.Parser(prog="aissert check")
    check.configure(parser)
    words = [f"--run-dir={run}", f"--target-skill-file={skill}"]
    return check.run(parser.parse_args(words, argparse.Namespace(name="check", words=words))).report
