"""`pack record`."""

from __future__ import annotations

import argparse
import os
from dataclasses import replace
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import outermost, shown
from ..core.outcome import Outcome
from ..core.report import Report, about_input
from ..core.workspace import AgentConfig, Workspace
from ..formats.fields import Diagnostics
from ..hosts.api.dialects import DIALECTS
from ..runs.folder import RUNS, claim, locked, new_folder
from ..runs.ledger import Ledger
from ..suites.packs import asking, recorded
from ..suites.packs.load import load
from ..suites.packs.output import Output, round_path
from ..suites.packs.pack import LATEST_MODEL, Pack
from ..suites.packs.plan import PackPlan, PackSuite
from ..suites.packs.target import load_target
from . import options, pack_options
from .choose import Choice, choose, choose_typesafe
from .console import say
from .driver import Driver
from .pack_options import RECORDING, whole
from .seats import TYPESAFE


def configure(parser: options.Parser) -> None:
    parser.conflict_handler = "resolve"  # some of the usual options are given anew below
    pack_options.add_pack(parser)
    options.add_running(parser)
    add = parser.add_argument_group("recording").add_argument
    count, path = options.count, options.path
    add("-o", "--out", type=path, default=RECORDING, metavar="FILE", help="to write (%(default)s)")
    add("--backend", choices=(TYPESAFE, *options.BACKENDS), help=f"who answers ({TYPESAFE})")
    add("--base-url", metavar="URL", help="for the typesafe, openai and anthropic backends")
    add("--max-tokens", type=count, metavar="N", help="for openai and anthropic: the longest reply")
    add("--target-skill-file", type=path, metavar="PATH", help="a skill that makes the decisions")
    add("--resume", action="store_true", help="ask only the cases that FILE has no answers for")
    add("--limit", type=whole, metavar="N", help="only the first N cases")
    add("--repeat", type=count, default=1, metavar="N", help="more rounds, to FILE-r2.jsonl...")
    add("--shuffle-options", type=int, metavar="SEED", help="offer choices in another order")
    in_flight = ("--concurrency", "--workers")
    add(*in_flight, dest="workers", type=count, default=8, metavar="N", help="calls in flight (8)")
    add("--rpm", type=whole, metavar="N", help="start at most this many calls a minute; 0: any")
    judging = ("--judge-backend", "--judge-base-url", "--judge-model")
    add(*judging, type=_no_judges, default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def run(given: argparse.Namespace) -> Outcome:
    args, diagnostics = _settled(given), Diagnostics()
    pack, _ = load(args.pack, diagnostics)
    paths = [round_path(args.out, number) for number in range(1, args.repeat + 1)]
    for path in paths:
        _require_writable(path, [args.pack, *pack_options.own_files(pack)])
    skill = load_target(args.target_skill_file, paths) if args.target_skill_file else None
    if skill:
        say(f"Target: {shown(skill.entry)}")
    outputs = [Output(path, pack, args.resume) for path in paths]
    choice, seed = _choose(args, pack), args.shuffle_options
    hidden = outermost(pack.folder, Path(RUNS), *filter(None, [args.run_dir]))
    plan = PackPlan(
        pack=pack,
        cases=pack.cases[: args.limit or None],
        asked=pack.questions if seed is None else asking.shuffled(pack.questions, seed),
        outputs=outputs,
        who=choice.target.who,
        native=args.backend == TYPESAFE,
        workspace=Workspace(skill, AgentConfig(), hidden) if skill else None,
        label=args.model_id,
    )
    prices = options.prices_of(args)
    if args.dry_run:
        return pack_options.result_of(recorded.estimate(plan, prices), args)
    folder = args.run_dir or new_folder(pack.id)
    driver = Driver(args, folder, choice)
    say(f"Run folder: {shown(folder)}")
    with locked(folder):
        claim(folder, recorded.KIND, pack=pack.id, version=pack.version, target=vars(plan.who))
        ledger = Ledger(folder)
        suite = PackSuite(plan, ledger)
        ledger.reopen(() if driver.continuing else suite.failed_keys())
        driver.run(suite, ledger)
        for output in outputs:
            output.finish()
    report = driver.settle(recorded.summary(plan, ledger.calls, prices))
    return _result(
        replace(report, warnings=(*about_input(diagnostics.warnings), *report.warnings)),
        driver,
        args,
    )


def _no_judges(text: str) -> str:
    raise argparse.ArgumentTypeError("a pack has no judges; leave it out")


def _settled(given: argparse.Namespace) -> argparse.Namespace:
    backend = given.backend or ("command" if given.command else TYPESAFE)
    args = options.running_defaults(given, backend=backend)
    if backend in DIALECTS and not (args.model or args.dry_run):
        raise AissertError(f"The {backend} backend needs a model. Give --model.")
    if backend == TYPESAFE:
        if args.target_skill_file:
            raise AissertError(
                "--target-skill-file: the typesafe backend cannot load a skill. "
                "Give --backend claude, codex, openai, anthropic, command or host."
            )
        rates = pack_options.rates_of(args)
        args.input_price, args.output_price = rates.input, rates.output
    return args


def _choose(args: argparse.Namespace, pack: Pack) -> Choice:
    if args.backend == TYPESAFE:
        return choose_typesafe(args, pack.tested or LATEST_MODEL)
    return choose(args)


def _require_writable(path: Path, inputs: list[Path]) -> None:
    """Before any call is paid for."""
    pack_options.refuse_overwriting("--out", path, inputs)
    if path.exists() and not path.is_file():
        raise AissertError(f"--out: {shown(path)} is not a plain file. Give a file's name.")
    nearest = next(folder for folder in path.resolve().parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise AissertError(f"--out: cannot write in {shown(nearest)}. Give another place.")


def _result(report: Report, driver: Driver, args: argparse.Namespace) -> Outcome:
    result = pack_options.result_of(report, args)
    return replace(result, afterwards=[*result.afterwards, *driver.result(report).afterwards])
