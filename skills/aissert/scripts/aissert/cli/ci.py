"""`ci`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from glob import iglob
from pathlib import Path

from ..core.errors import INTERRUPTED, AissertError, collecting
from ..core.files import relative, shown
from ..core.outcome import Outcome
from ..core.report import Notice, Report
from ..report.files import remove_reports, write_reports
from ..report.summary import one_line
from ..runs.folder import clear_for_reports, is_run, new_folder
from ..suites.canary.report import CANARY_OFF
from ..workflows.ci.changes import Changes, changes_since
from ..workflows.ci.config import FILE, Entry, find_config, load_config
from ..workflows.ci.summary import SuiteResult, summary
from . import options
from .check import NOT_FOUND
from .ci_commands import COMMANDS, Command
from .console import say
from .execute import attempt, parse

_NO_VERDICT = ("--help", "-h", "--dry-run", "--list")
_OFFLINE = "it calls a model, and this run is --offline"
_NO_SOURCE = "Without it, the recording says nothing about this branch."
_NO_CANARY = (
    "The canary was off, so nothing shows that the judges can be trusted. Run it with the canary, "
    f'or add "allow_canary_off": true to the suite in {FILE}.'
)


@dataclass(frozen=True)
class _Suite:
    entry: Entry
    name: str
    command: Command
    args: argparse.Namespace


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("config", nargs="?", type=options.path, metavar="FILE", help=f"default: the nearest {FILE}")
    add("--changed-since", metavar="REF", help="only the suites that this branch's changes touch")
    add("--offline", action="store_true", help="skip the suites that call a model")
    add("--run-dir", type=options.path, metavar="DIR", help="for reports (eval-runs/<time>-ci)")


def run(args: argparse.Namespace) -> Outcome:
    config: Path = args.config or find_config()
    config = Path(os.path.abspath(config / FILE if config.is_dir() else config))
    given = args.run_dir and args.run_dir.resolve()
    if given:
        clear_for_reports(given)
    entries = load_config(config)
    with _inside(config.parent):
        suites = _parsed(entries)
        changes = None if args.changed_since is None else changes_since(args.changed_since)
        # All are picked before any runs, since a run writes files.
        picks = [_pick(suite, config, changes, args.offline) for suite in suites]
        folder = given or new_folder("ci").resolve()
        report = summary(list(_outcomes(suites, picks, changes, folder)))
    write_reports(report, folder)
    return Outcome(report, [f"Report: {shown(folder / 'report.html')}"])


@contextmanager
def _inside(folder: Path) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def _parsed(entries: Sequence[Entry]) -> list[_Suite]:
    """Every command is read first, so that a slip in the last costs no call for the first."""
    suites, problems = [], []
    for entry in entries:
        faults: list[str] = []
        with collecting(faults):
            suites.append(_suite(entry))
        problems += [f"{entry.place}: {fault}" for fault in faults]
    if problems:
        raise AissertError(*problems)
    return suites


def _suite(entry: Entry) -> _Suite:
    name = next((n for n in COMMANDS if entry.words[: len(n.split())] == (*n.split(),)), None)
    if name is None:
        raise AissertError(f"run: is no suite. Start it with one of: {', '.join(COMMANDS)}.")
    if flag := next((word for word in entry.words if word in _NO_VERDICT), None):
        raise AissertError(f"run: {flag} gives no verdict. Remove it.")
    command, args = COMMANDS[name], parse(name, entry.words[len(name.split()) :])
    if entry.against and (not command.compares or args.against):
        raise AissertError('against: is for check, eval and smoke without "--against". Remove it.')
    if "host" in (getattr(args, key, "") for key in ("backend", "judge_backend", "fallback")):
        raise AissertError("run: the host backend needs a conversation. Choose another backend.")
    return _Suite(entry, name, command, args)


def _pick(suite: _Suite, config: Path, changes: Changes | None, offline: bool) -> tuple[bool, str]:
    """Whether to run it, and why. In doubt it runs."""
    why = ""
    if changes and (inputs := suite.command.inputs(suite.args)) is not None:
        paths = suite.entry.paths
        if lost := next((path for path in paths if not _names_a_file(path)), None):
            why = f'"{lost}" in its paths names no file, so it always runs'
        elif file := changes.touching([config, *inputs], paths):
            why = f"{relative(file, Path.cwd())} changed"
        else:
            return False, f"nothing that it reads has changed since {changes.ref}"
    if offline and suite.command.is_live(suite.args):
        return False, _OFFLINE
    return True, why


def _names_a_file(pattern: str) -> bool:
    return os.path.exists(pattern) or any(iglob(pattern, recursive=True))


def _outcomes(
    suites: Sequence[_Suite], picks: Sequence[tuple[bool, str]], changes: Changes | None, top: Path
) -> Iterator[SuiteResult]:
    stopped = False
    for suite, (wanted, why) in zip(suites, picks):
        if stopped or not wanted:
            warnings = (
                (Notice("offline", "was not tested, for want of a model."),)
                if why == _OFFLINE
                else ()
            )
            yield SuiteResult(
                suite.entry, "the run was interrupted" if wanted else why, warnings=warnings
            )
            continue
        say(one_line(f"== {suite.entry.name}: {' '.join(suite.entry.words)}"))
        outcome = replace(_run(suite, changes, top), why=why)
        errors = outcome.report.errors if outcome.report else ()
        stopped = any(error.startswith(INTERRUPTED) for error in errors)
        yield outcome


def _run(suite: _Suite, changes: Changes | None, top: Path) -> SuiteResult:
    entry, args, command = suite.entry, suite.args, suite.command
    folder = (args.run_dir if command.writes else None) or top / entry.folder
    words = [*args.words, *(["--run-dir", shown(folder)] if command.writes else ())]
    warnings: list[Notice] = []
    remove_reports(top / entry.folder)
    try:
        if getattr(args, "canary", None) == "off" and not entry.allow_canary_off:
            raise AissertError(_NO_CANARY)
        against = _base_run(suite, changes, top, warnings)
        words += ["--against", shown(against)] if against else []
        result = attempt(parse(suite.name, words))
    except AissertError as error:
        result = Outcome(Report(suite.name, errors=error.problems))
    report = result.report
    for line in result.afterwards:
        say(line)
    if any(w.code == CANARY_OFF.code for w in report.warnings) and not entry.allow_canary_off:
        report = replace(report, errors=(*report.errors, _NO_CANARY))
    if lost := [f"{w.text} {_NO_SOURCE}" for w in report.warnings if w.code == NOT_FOUND]:
        rest = tuple(warning for warning in report.warnings if warning.code != NOT_FOUND)
        report = replace(report, errors=(*report.errors, *lost), warnings=rest)
    if not command.writes:
        write_reports(report, folder)
    reports = relative(folder, top) if (folder / "results.json").exists() else None
    return SuiteResult(entry, "", report, reports, args.report_only, tuple(warnings))


def _base_run(
    suite: _Suite, changes: Changes | None, top: Path, warnings: list[Notice]
) -> Path | None:
    """The run to compare with: the base branch's copy of `against`, or else the one here."""
    if not (name := suite.entry.against):
        return None
    copy, here = top / f"{suite.entry.folder}.base", Path(name)
    if changes and changes.copy_run(name, copy):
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
    is_itself = suite.name == "check" and options.folder_of(suite.args).resolve() == here.resolve()
    return None if changes or is_itself else here
