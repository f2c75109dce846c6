"""`verify`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.command_line import command_line
from ..core.digest import digest
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Notice, Report
from ..formats.text import read_text
from ..report import terminal
from ..report.files import write_reports
from ..report.gates import verdict
from ..report.numbers import counted
from ..report.summary import one_line
from ..runs.folder import clear_for_reports, new_folder
from ..suites.verify.archive import write_zip
from ..suites.verify.probes import GROUPS, MUTATION_SCORE, RATES, STATIC
from ..suites.verify.replays import Replay, read_replay, remove_replays, write_replays
from ..suites.verify.score import score
from ..suites.verify.suite import bound_name, load_suite
from ..suites.verify.verifiers.interface import Selection, Verification, VerifyRequest, validated
from ..suites.verify.verifiers.local import from_checks, local, new_chain, plan
from . import options, verify_verifiers

_GATED = (*RATES, MUTATION_SCORE)
_TIMEOUT = 60.0


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "PATH", "--path", "a skill's or plugin's folder, or a verify.json")
    add = parser.add_argument_group("what to check").add_argument
    add("--skill", action="append", metavar="NAME", help="only this skill; repeatable")
    add("--only", action="append", choices=GROUPS, help="only these checks; repeatable")
    add("--list", action="store_true", help="list the checks, and run nothing")
    add("--replay", type=options.path, metavar="FILE", help="run one failed check again")
    add("--auto-mutate", action="store_true", help="find the fields that no invariant protects")
    add("--max-mutations", type=options.count, default=100, metavar="N", help="per output (100)")
    add("--seed", type=int, default=0, metavar="N", help="picks the mutations (default: 0)")
    add = parser.add_argument_group("running").add_argument
    add("--run-dir", type=options.path, metavar="DIR", help="for reports (eval-runs/<time>-verify)")
    summary = f"per script ({_TIMEOUT:g})"
    add("--timeout", type=options.seconds, default=_TIMEOUT, metavar="SECONDS", help=summary)
    add("--package", type=options.path, metavar="ZIP", help="write the skill's zip, if it passes")
    add = parser.add_argument_group("gates").add_argument
    for rate in _GATED:
        flag = "--" + bound_name(rate).replace("_", "-")
        add(flag, dest=rate, type=options.ratio, metavar="X", help="instead of verify.json's")
    verify_verifiers.configure(parser)


def run(args: argparse.Namespace) -> Outcome:
    replay = read_replay(args.replay, verify_verifiers.NAMES) if args.replay else None
    name, verifier = verify_verifiers.choose(args, replay.verifier if replay else "local")
    if args.run_dir and not args.list:  # first, so that a fault leaves no old verdict behind
        clear_for_reports(args.run_dir)
        if not replay:
            remove_replays(args.run_dir)
    request = _request(args, replay)
    if args.list:
        return _listing(request)
    if args.package:
        _need_packable(args, request)
    result = verifier(request)
    if replay:
        result = _replayed(result, replay)
    elif args.package and name not in verify_verifiers.LOCAL:  # no zip is made of unread files
        static = replace(request.selection, groups=(STATIC,))
        own = local(replace(request, selection=static, auto_mutants=0))
        result = replace(result, static=(*own.static, *result.static))
    report = _report(args, request, name, validated(result, name))
    folder = args.run_dir or new_folder("verify")
    replays = write_replays(result.checks, folder, request.suite.source, name)
    cases = [replace(c, details={**c.details, "replay": replays.get(c.id)}) for c in report.cases]
    report = replace(report, cases=tuple(cases))
    write_reports(report, folder)
    afterwards = [f"Report: {shown(folder / 'report.md')}"]
    if first := next(iter(replays.values()), None):
        words = verify_verifiers.words_of(args)
        words += ["--timeout", f"{args.timeout:g}"] * (args.timeout != _TIMEOUT)
        again = command_line("verify", "--replay", shown(folder / first), *words)
        afterwards.append(f"Replay the first failure with: {again}")
    if args.package:
        afterwards.append(_pack(args.package, request, report))
    return Outcome(report, afterwards, f"{_numbered(report.cases)}\n{terminal.render(report)}")


def _request(args: argparse.Namespace, replay: Replay | None) -> VerifyRequest:
    path = replay.suite if replay and not (args.folder or args.flagged) else options.folder_of(args)
    suite = load_suite(path, [out.resolve() for out in (args.run_dir, args.package) if out])
    names = [package.name for package in suite.packages]
    if unknown := [name for name in args.skill or () if name not in names]:
        raise AissertError(f'--skill: "{unknown[0]}" is not here. Choose from {", ".join(names)}.')
    is_gated = MUTATION_SCORE in suite.gates and not (args.only or replay)
    return VerifyRequest(
        suite=suite,
        selection=Selection(
            tuple(args.skill or ()), tuple(args.only or ()), replay.id if replay else ""
        ),
        timeout=args.timeout,
        requirement=read_text(args.requirement) if args.requirement else None,
        spec=read_text(args.spec) if args.spec else None,
        auto_mutants=args.max_mutations if args.auto_mutate or is_gated else 0,
        seed=args.seed,
    )


def _listing(request: VerifyRequest) -> Outcome:
    labels = [p.label for p in plan(new_chain(request)) if request.selection.has(p.label)]
    cases = tuple(
        CaseResult(
            label.id,
            "skipped",
            {"skill": label.skill, "group": label.group, "expected": label.expected},
        )
        for label in labels
    )
    return Outcome(Report("verify", cases=cases), text=_numbered(cases, with_status=False))


def _replayed(result: Verification, replay: Replay) -> Verification:
    """The replay's check, and the failed run that kept it from being looked at, if any."""
    own = next((check for check in result.checks if check.label.id == replay.id), None)
    if own is None:
        raise AissertError(f'--replay: "{replay.id}" is no longer a check. Verify the whole suite.')
    blocked = own.seen.status == "skipped"
    changed = (
        [Notice("stale", "The input has changed since the failure.")]
        if replay.had_other_input(own)
        else []
    )
    narrowed = from_checks(result.checks if blocked else [own])
    return replace(narrowed, notes=result.notes, warnings=(*result.warnings, *changed))


def _report(
    args: argparse.Namespace, request: VerifyRequest, name: str, result: Verification
) -> Report:
    given = {rate: value for rate in _GATED if (value := getattr(args, rate)) is not None}
    if MUTATION_SCORE in given and not args.auto_mutate:
        raise AissertError("--min-mutation-score: has nothing to measure. Add --auto-mutate.")
    subject = f"{shown(request.suite.folder)}, {counted(len(result.checks), 'check')}"
    is_partial = request.selection != Selection()
    report = score(result, subject, {**request.suite.gates, **given}, is_partial)
    texts = {"requirement": request.requirement, "spec": request.spec}
    hashes = {key: digest(text) for key, text in texts.items() if text is not None}
    return replace(report, hashes=hashes, details={"verifier": name, **report.details})


def _need_packable(args: argparse.Namespace, request: VerifyRequest) -> None:
    if args.only or args.replay:
        raise AissertError("--package: needs all of the skill's checks. Drop --only and --replay.")
    if args.package.suffix not in (".zip", ".skill") or args.package.is_dir():
        raise AissertError(f"--package: {shown(args.package)} is no zip. Name a file, as a.zip.")
    request.only_package("--package")


def _pack(path: Path, request: VerifyRequest, report: Report) -> str:
    if verdict(report) == "pass":
        write_zip(request.only_package("--package"), path)
        return f"Package: {shown(path)}"
    older = " The file there is from an earlier run." * path.exists()
    return f"{shown(path)} was not written, since the gate is not green.{older}"


def _numbered(cases: Sequence[CaseResult], with_status: bool = True) -> str:
    lines, width = [], max((len(case.status) for case in cases), default=0)
    for number, case in enumerate(cases, 1):
        status = case.status if case.status == "pass" else case.status.upper()
        words = (
            status.ljust(width) * with_status,
            one_line(case.id),
            one_line(case.details["expected"]),
        )
        lines.append(f"{number:>{len(str(len(cases)))}}  {'  '.join(filter(None, words))}\n")
    return "".join(lines)
