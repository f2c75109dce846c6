"""`verify`."""

from __future__ import annotations

import argparse

from ..suites.verify.probes import GATED_RATES, GROUPS
from ..suites.verify.suite import bound_name
from ..suites.verify.verifiers.template import DEFAULT_CHECKOUT
from ..workflows.verify import verify
from ..workflows.verify_options import ALIASES, NAMES, VerifyOptions
from . import options


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "PATH", "--path", "a skill's or plugin's folder, or a verify.json")
    add = parser.add_argument_group("what to check").add_argument
    add("--skill", action="append", default=[], metavar="NAME", help="only this skill; repeatable")
    add("--only", action="append", default=[], choices=GROUPS, help="only these checks; repeatable")
    add("--list", dest="list_only", action="store_true", help="list the checks, and run nothing")
    add("--replay", type=options.path, metavar="FILE", help="run one failed check again")
    add("--auto-mutate", action="store_true", help="find the fields that no invariant protects")
    most = VerifyOptions.max_mutations
    add(
        "--max-mutations",
        type=options.count,
        default=most,
        metavar="N",
        help=f"per output ({most})",
    )
    add("--seed", type=int, default=0, metavar="N", help="picks the mutations (default: 0)")
    add = parser.add_argument_group("running").add_argument
    add("--run-dir", type=options.path, metavar="DIR", help="for reports (eval-runs/<time>-verify)")
    summary = f"per script ({VerifyOptions.timeout:g})"
    add(
        "--timeout",
        type=options.seconds,
        default=VerifyOptions.timeout,
        metavar="SECONDS",
        help=summary,
    )
    add("--package", type=options.path, metavar="ZIP", help="write the skill's zip, if it passes")
    add = parser.add_argument_group("gates").add_argument
    for rate in GATED_RATES:
        flag = "--" + bound_name(rate).replace("_", "-")
        add(flag, dest=rate, type=options.ratio, metavar="X", help="instead of verify.json's")
    add = parser.add_argument_group("verifiers").add_argument
    add("--verifier", choices=(*NAMES, *ALIASES), help="who checks (default: local)")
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


def read(args: argparse.Namespace) -> VerifyOptions:
    return options.fill(
        VerifyOptions,
        args,
        path=options.optional_folder(args) if args.replay else options.folder_of(args),
        thresholds={rate: x for rate in GATED_RATES if (x := getattr(args, rate)) is not None},
    )


run = verify
