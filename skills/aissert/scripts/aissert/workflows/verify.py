"""Checks a skill's package and scripts, and writes the reports and the replay files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..core.caller import Caller
from ..core.command_line import command_line
from ..core.digest import digest
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Notice, Report, notices
from ..formats.text import read_text
from ..report import terminal
from ..report.files import write_reports
from ..report.gates import verdict
from ..report.numbers import counted
from ..report.summary import one_line
from ..runs.folder import clear_for_reports, new_folder
from ..suites.verify.archive import shipped, write_zip
from ..suites.verify.probes import MUTATION_SCORE, STATIC, ProbeResult
from ..suites.verify.replays import Replay, read_replay, remove_replays, write_replays
from ..suites.verify.score import score
from ..suites.verify.suite import load_suite
from ..suites.verify.verifiers.command import own_command
from ..suites.verify.verifiers.eval_run import recorded_eval
from ..suites.verify.verifiers.interface import (
    CheckFilter,
    Verification,
    Verifier,
    VerifyRequest,
    validated,
)
from ..suites.verify.verifiers.local import flaky, from_checks, local, new_chains, plan
from ..suites.verify.verifiers.template import DEFAULT_CHECKOUT, verification_template
from .verify_options import LOCAL, NAMES, VerifyOptions

__all__ = ["VerifyOptions", "verify"]


def verify(options: VerifyOptions, caller: Caller) -> Outcome:
    replay = read_replay(options.replay, NAMES) if options.replay else None
    name = options.verifier_name(replay.verifier if replay else "local")
    options.refuse_conflicts(name)
    verifier = _verifier(name, options, caller)
    if options.run_dir and not options.list_only:  # first, so that a fault leaves no old verdict
        clear_for_reports(options.run_dir)
        if not replay:
            remove_replays(options.run_dir)
    request = _request(options, replay)
    if options.list_only:
        return _listing(request)
    options.refuse_impossible()
    request, left_out = _for_the_zip(request) if options.package else (request, [])
    result = verifier(request)
    if replay:
        result = _replayed(result, replay)
    elif options.package and name not in LOCAL:  # no zip is made of unread files
        result = replace(result, static=(*_static_checks(request), *result.static))
    report = _report(options, request, name, validated(result, name))
    folder = options.run_dir or new_folder("verify", caller.folder)
    replays = write_replays(result.checks, folder, request.suite.source, name)
    cases = [replace(c, details={**c.details, "replay": replays.get(c.id)}) for c in report.cases]
    warnings = (*report.warnings, *notices("left_out", left_out))
    report = replace(report, cases=tuple(cases), warnings=warnings)
    write_reports(report, folder)
    afterwards = [f"Report: {shown(folder / 'report.md')}"]
    if first := next(iter(replays.values()), None):
        again = command_line("verify", "--replay", shown(folder / first), *options.replay_flags())
        afterwards.append(f"Replay the first failure with: {again}")
    if options.package:
        afterwards.append(_write_package(options.package, request, report))
    return Outcome(report, afterwards, f"{_numbered(report.cases)}\n{terminal.render(report)}")


def _verifier(name: str, options: VerifyOptions, caller: Caller) -> Verifier:
    if name == "eval":
        if not options.eval_run:
            raise AissertError("--verifier eval needs a run. Give its folder as --eval-run RUN.")
        return partial(recorded_eval, partial(_check_run, options.eval_run, caller))
    if name == "command":
        if not options.command:
            raise AissertError("--verifier command needs a program. Give it as --command CMD.")
        return partial(own_command, options.command, caller.folder)
    if name == "verification-template":
        checkout = options.verification_template_path or caller.folder / DEFAULT_CHECKOUT
        return partial(verification_template, checkout)
    return flaky if name == "flaky" else local


def _check_run(run: Path, caller: Caller, skill: Path) -> Report:
    from .check import check  # loads every suite, which no other verifier needs
    from .check.options import CheckOptions

    return check(CheckOptions(run=run, target_skill_file=skill), caller).report


def _request(options: VerifyOptions, replay: Replay | None) -> VerifyRequest:
    path = options.path or (replay.suite if replay else None)
    if path is None:
        raise AissertError("Nothing to verify. Give a skill's folder, a verify.json or a replay.")
    suite = load_suite(path, [out.resolve() for out in (options.run_dir, options.package) if out])
    names = [package.name for package in suite.packages]
    if unknown := [name for name in options.skill if name not in names]:
        raise AissertError(f'--skill: "{unknown[0]}" is not here. Choose from {", ".join(names)}.')
    is_gated = MUTATION_SCORE in suite.gates and not (options.only or replay)
    return VerifyRequest(
        suite=suite,
        selection=CheckFilter(options.skill, options.only, replay.id if replay else ""),
        timeout=options.timeout,
        requirement=read_text(options.requirement) if options.requirement else None,
        spec=read_text(options.spec) if options.spec else None,
        auto_mutants=options.max_mutations if options.auto_mutate or is_gated else 0,
        seed=options.seed,
    )


def _for_the_zip(request: VerifyRequest) -> tuple[VerifyRequest, list[str]]:
    """The files that are checked are those that will be shipped."""
    whole = request.only_package("--package")
    package, left_out = shipped(whole)
    packages = tuple(package if own is whole else own for own in request.suite.packages)
    return replace(request, suite=replace(request.suite, packages=packages)), left_out


def _static_checks(request: VerifyRequest) -> tuple[ProbeResult, ...]:
    selection = replace(request.selection, groups=(STATIC,))
    return local(replace(request, selection=selection, auto_mutants=0)).static


def _listing(request: VerifyRequest) -> Outcome:
    labels = [p.label for p in plan(request, new_chains(request)) if request.selection.has(p.label)]
    cases = tuple(
        CaseResult(
            label.id,
            "skipped",
            {"skill": label.skill, "group": label.group, "expected": label.expected},
        )
        for label in labels
    )
    return Outcome(
        Report("verify", cases=cases, warnings=_skipped(request)),
        text=_numbered(cases, with_status=False),
    )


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
    options: VerifyOptions, request: VerifyRequest, name: str, result: Verification
) -> Report:
    subject = f"{shown(request.suite.folder)}, {counted(len(result.checks), 'check')}"
    is_partial = request.selection != CheckFilter()
    report = score(result, subject, {**request.suite.gates, **options.thresholds}, is_partial)
    texts = {"requirement": request.requirement, "spec": request.spec}
    hashes = {key: digest(text) for key, text in texts.items() if text is not None}
    details, warnings = {"verifier": name, **report.details}, (*report.warnings, *_skipped(request))
    return replace(report, hashes=hashes, details=details, warnings=warnings)


def _skipped(request: VerifyRequest) -> tuple[Notice, ...]:
    return tuple(
        Notice("skipped_file", f"{shown(file)}: is not run. Give it to `verify` by its own path.")
        for file in request.suite.skipped
    )


def _write_package(path: Path, request: VerifyRequest, report: Report) -> str:
    """Write the zip if the gates passed, and return a line that says what happened."""
    if verdict(report) == "pass":
        write_zip(request.only_package("--package"), path)
        return f"Package: {shown(path)}"
    older = " The file there is from an earlier run." if path.exists() else ""
    return f"{shown(path)} was not written, since the gate is not green.{older}"


def _numbered(cases: Sequence[CaseResult], with_status: bool = True) -> str:
    lines, width = [], max((len(case.status) for case in cases), default=0)
    for number, case in enumerate(cases, 1):
        status = case.status if case.status == "pass" else case.status.upper()
        note = "(waived)" if "waived" in case.details else ""
        words = (
            status.ljust(width) if with_status else "",
            one_line(case.id),
            one_line(case.details["expected"]),
            note,
        )
        lines.append(f"{number:>{len(str(len(cases)))}}  {'  '.join(filter(None, words))}\n")
    return "".join(lines)
