"""Runs the suites of an aissert.json, for one summary and one exit code."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ...core.caller import Caller
from ...core.errors import AissertError, collecting
from ...core.files import relative, shown
from ...core.outcome import Outcome
from ...core.report import Notice, Report
from ...hosts.table import capabilities_of
from ...report.files import remove_reports, write_reports
from ...report.summary import one_line
from ...runs.folder import clear_for_reports, is_run, new_folder
from ...suites.canary.report import CANARY_OFF
from ...suites.file_tree import one_look
from ..check.options import NOT_FOUND
from ..invocation import Invocation
from .changes import Changes, changes_since, matching
from .commands import COMMANDS, Command
from .config import FILE, Entry, find_config, load_config
from .summary import SuiteResult, summary

Parse = Callable[[str, Sequence[str], Path], Invocation]  # a command's name, words and folder
_NO_VERDICT = ("--help", "-h", "--dry-run", "--list")
_OFFLINE = "it calls a model, and this run is --offline"
_NO_SOURCE = "Without it, the recording says nothing about this branch."
_NO_CANARY = (
    "The canary was off, so nothing shows that the judges can be trusted. Run it with the canary, "
    f'or add "allow_canary_off": true to the suite in {FILE}.'
)
_UNCHECKED_JUDGE = (
    "A judge decided on false completions with no canary, so nothing shows that it can be trusted. "
    f'Add a `canary run` suite for it, and "allow_canary_off": true to this suite in {FILE}.'
)
_WITHOUT_CANARY = {CANARY_OFF.code: _NO_CANARY, "judge_unchecked": _UNCHECKED_JUDGE}


@dataclass(frozen=True)
class CiOptions:
    config: Path | None = None
    changed_since: str | None = None
    offline: bool = False
    run_dir: Path | None = None


@dataclass(frozen=True)
class _Suite:
    entry: Entry
    command: Command
    invocation: Invocation


@dataclass(frozen=True)
class _Repository:
    """`caller.folder` is that of aissert.json, and `reports` is where the suites' reports go."""

    caller: Caller
    changes: Changes | None
    reports: Path


@one_look()
def run_suites(options: CiOptions, caller: Caller, parse: Parse) -> Outcome:
    config = options.config or find_config()
    config = Path(os.path.abspath(config / FILE if config.is_dir() else config))
    given, project = options.run_dir and options.run_dir.resolve(), config.parent
    if given:
        clear_for_reports(given)
    suites, ref = _parsed(load_config(config), parse, project), options.changed_since
    changes = None if ref is None else changes_since(ref, project)
    # All are picked before any runs, since a run writes files.
    picks = [_pick(suite, config, changes, options.offline) for suite in suites]
    folder = given or new_folder("ci", project).resolve()
    repository = _Repository(replace(caller, folder=project), changes, folder)
    report = summary(list(_results(suites, picks, repository)))
    write_reports(report, folder)
    return Outcome(report, [f"Report: {shown(folder / 'report.html')}"])


def _parsed(entries: Sequence[Entry], parse: Parse, project: Path) -> list[_Suite]:
    """Every command is read first, so that a slip in the last costs no call for the first."""
    suites, problems = [], []
    for entry in entries:
        faults: list[str] = []
        with collecting(faults):
            suites.append(_suite(entry, parse, project))
        problems += [f"{entry.place}: {fault}" for fault in faults]
    if problems:
        raise AissertError(*problems)
    return suites


def _suite(entry: Entry, parse: Parse, project: Path) -> _Suite:
    name = next((n for n in COMMANDS if entry.words[: len(n.split())] == (*n.split(),)), None)
    if name is None:
        raise AissertError(f"run: is no suite. Start it with one of: {', '.join(COMMANDS)}.")
    if flag := next((word for word in entry.words if word in _NO_VERDICT), None):
        raise AissertError(f"run: {flag} gives no verdict. Remove it.")
    command, invocation = COMMANDS[name], parse(name, entry.words[len(name.split()) :], project)
    options = _rebased(invocation.options, project)
    if entry.against and (not command.compares or options.against):
        raise AissertError('against: is for check, eval and smoke without "--against". Remove it.')
    backends = (getattr(options, key, None) for key in ("backend", "judge_backend", "fallback"))
    if relayed := [name for name in backends if name and capabilities_of(name).relayed]:
        raise AissertError(
            f"run: the {relayed[0]} backend needs a conversation. Choose another backend."
        )
    return _Suite(entry, command, replace(invocation, options=options))


def _rebased(options: Any, project: Path) -> Any:
    """A suite's paths start at the folder of aissert.json, wherever `ci` is run."""
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    return replace(options, **{k: project / v for k, v in values.items() if isinstance(v, Path)})


def _pick(suite: _Suite, config: Path, changes: Changes | None, offline: bool) -> tuple[bool, str]:
    """Whether to run it, and why. In doubt it runs."""
    why, options, project = "", suite.invocation.options, config.parent
    if changes and (inputs := suite.command.inputs(options, project)) is not None:
        paths = suite.entry.paths
        if lost := next((path for path in paths if not any(matching(path, project))), None):
            why = f'"{lost}" in its paths names no file, so it always runs'
        elif file := changes.touching([config, *inputs], paths):
            why = f"{relative(file, project)} changed"
        else:
            return False, f"nothing that it reads has changed since {changes.ref}"
    if offline and suite.command.is_live(options):
        return False, _OFFLINE
    return True, why


def _results(
    suites: Sequence[_Suite], picks: Sequence[tuple[bool, str]], repository: _Repository
) -> Iterator[SuiteResult]:
    interrupted = False
    for suite, (wanted, why) in zip(suites, picks):
        entry = suite.entry
        if not wanted:
            untested = Notice("offline", "was not tested, for want of a model.")
            yield SuiteResult(entry, why, warnings=(untested,) if why == _OFFLINE else ())
        elif interrupted:
            yield SuiteResult(entry, "the run was interrupted")
        else:
            repository.caller.say(one_line(f"== {entry.name}: {' '.join(entry.words)}"))
            result, interrupted = _run(suite, repository)
            yield replace(result, why=why)


def _run(suite: _Suite, repository: _Repository) -> tuple[SuiteResult, bool]:
    """Its result, and whether it was interrupted."""
    entry, invocation, command = suite.entry, suite.invocation, suite.command
    usual, warnings = repository.reports / entry.folder, list[Notice]()
    folder = (invocation.options.run_dir if command.writes else None) or usual
    remove_reports(usual)
    try:
        if getattr(invocation.options, "canary", None) == "off" and not entry.allow_canary_off:
            raise AissertError(_NO_CANARY)
        if command.writes:
            invocation = _with_path(invocation, "run_dir", folder)
        if against := _base_run(suite, repository, warnings):
            invocation = _with_path(invocation, "against", against)
        outcome = invocation.attempt(repository.caller)
    except AissertError as error:
        outcome = Outcome(Report(invocation.name, errors=error.problems))
    for line in outcome.afterwards:
        repository.caller.say(line)
    report = _strict(outcome.report, entry)
    # The suite's own reports must not pass where this run does not.
    if not command.writes or report.errors != outcome.report.errors:
        write_reports(report, folder)
    reports = relative(folder, repository.reports) if (folder / "results.json").exists() else None
    result = SuiteResult(entry, "", report, reports, invocation.report_only, tuple(warnings))
    return result, outcome.interrupted


def _with_path(invocation: Invocation, option: str, path: Path) -> Invocation:
    """Its words get the option too, since they are shown as the command that goes on."""
    words = (*invocation.words, f"--{option.replace('_', '-')}", shown(path))
    return replace(invocation, words=words, options=replace(invocation.options, **{option: path}))


def _strict(report: Report, entry: Entry) -> Report:
    """What is a warning at a desk is an error in a gate: no canary, or no source to check."""
    codes = () if entry.allow_canary_off else {warning.code for warning in report.warnings}
    errors = [error for code, error in _WITHOUT_CANARY.items() if code in codes]
    errors += [f"{w.text} {_NO_SOURCE}" for w in report.warnings if w.code == NOT_FOUND]
    rest = tuple(warning for warning in report.warnings if warning.code != NOT_FOUND)
    return replace(report, errors=(*report.errors, *errors), warnings=rest)


def _base_run(suite: _Suite, repository: _Repository, warnings: list[Notice]) -> Path | None:
    """The run to compare with: the base branch's copy of `against`, or else the one here."""
    if not (name := suite.entry.against):
        return None
    changes, here = repository.changes, repository.caller.folder / name
    copy = repository.reports / f"{suite.entry.folder}.base"
    if changes and changes.copy_run(here, copy):
        return copy
    if not is_run(here):
        raise AissertError(
            f"{suite.entry.place}: against: {name} is not a run, here or on the base branch. "
            f"Record one with `eval --run-dir {name}`, and commit it."
        )
    if changes:
        warnings.append(
            Notice("not_compared", f"{changes.ref} has no run at {name}, so nothing was compared.")
        )
    checked = getattr(suite.invocation.options, "run", None)
    return None if changes or (checked and checked.resolve() == here.resolve()) else here
