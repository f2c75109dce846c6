"""Runs the suites of an aissert.json, for one summary and one exit code."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.caller import Caller
from ...core.command_line import command_line
from ...core.errors import INTERRUPTED, AissertError
from ...core.files import shown, write
from ...core.outcome import Outcome
from ...report.files import holds_reports, write_reports
from ...runs.folder import clear_for_reports, is_run, new_folder
from ...suites.cases.settings import nearest_config
from ...suites.file_tree import one_look
from . import recordings
from .changes import changes_since
from .config import FILE, Config, load_config
from .dry_run import estimate
from .options import CiOptions
from .steps import Repository, Step, steps_for
from .suites import Parse, read_suites, refuse_relays
from .summary import SuiteResult, summary
from .tour import Tour


@one_look()
def run_suites(options: CiOptions, caller: Caller, parse: Parse) -> Outcome:
    _refuse_conflicts(options)
    if not (file := options.config or nearest_config(Path.cwd())):
        raise AissertError(
            f"{FILE}: is not in this folder or above it. Write one with `aissert init`, or list "
            'your suites, as in {"suites": [{"run": "verify my-skill"}]}.'
        )
    file = Path(os.path.abspath(file / FILE if file.is_dir() else file))
    given = options.run_dir and options.run_dir.resolve()
    if given and not options.dry_run:
        clear_for_reports(given)
    config, ref = load_config(file), options.changed_since
    suites = read_suites(config, options.defaults, parse)
    changes = None if ref is None else changes_since(ref, config.folder)
    inner = replace(caller, folder=config.folder, say=_said_once(caller.say))
    repository = Repository(config, options, inner, parse, changes)
    steps = steps_for(suites, repository)
    if options.dry_run:
        return Outcome(estimate(steps, replace(repository, caller=Caller(folder=config.folder))))
    folder = given or _new_folder(config)
    runs = (folder, config.recordings, options.reuse)
    hidden = tuple(p for p in runs if p and not config.folder.resolve().is_relative_to(p.resolve()))
    tour = Tour(replace(repository, caller=replace(inner, hidden=hidden)), steps, folder)
    results = tour.run()
    report = summary(results, tour.pool.usage(), tuple(recordings.unused(config, suites)))
    errors = [*report.errors, *_how_to_update(steps, results, repository)]
    if tour.is_interrupted and not errors:  # between two suites
        errors.append(INTERRUPTED)
    report = replace(report, errors=tuple(errors))
    write_reports(report, folder)
    afterwards = [*_about_kept(tour.kept), f"Report: {shown(folder / 'report.html')}"]
    if tour.is_interrupted or tour.can_go_on:
        words = (*caller.words, *(() if given else ("--run-dir", shown(folder))))
        afterwards.append(f"Continue with: {command_line(*words)}")
    return Outcome(report, afterwards, interrupted=tour.is_interrupted)


def _refuse_conflicts(options: CiOptions) -> None:
    refuse_relays(options.defaults)
    if options.offline and (options.update or options.reuse):
        flag = "--update" if options.update else "--reuse"
        raise AissertError(f"{flag} calls a model for what has changed. Leave out --offline.")
    if (reuse := options.reuse) and is_run(reuse):
        raise AissertError(
            f"--reuse: {shown(reuse)} is the run of one suite. Give the folder of a whole `ci`."
        )
    if reuse and not (holds_reports(reuse) or any(map(is_run, reuse.glob("*/")))):
        raise AissertError(
            f"--reuse: {shown(reuse)} holds no runs. Give the folder that an earlier `ci` printed."
        )


def _said_once(say: Callable[[str], None]) -> Callable[[str], None]:
    """Fifty suites find the same backend and model."""
    said = set[str]()

    def once(line: str) -> None:
        if line not in said:
            said.add(line)
            say(line)

    return once


def _new_folder(config: Config) -> Path:
    folder = new_folder("ci", config.folder).resolve()
    if config.recordings:  # so that `git add --all` takes the recordings, and no second copy
        write(folder / ".gitignore", "*\n")
    return folder


def _how_to_update(
    steps: Sequence[Step], results: Sequence[SuiteResult], repository: Repository
) -> list[str]:
    """The one command that mends every stale recording, as an error, so that reports have it."""
    options, caller = repository.options, repository.caller
    if options.update:
        return []
    stale = [
        step.suite
        for step, result in zip(steps, results)
        if result.status == "error" and (options.offline or not step.suite.is_live)
        if recordings.is_outdated(step.suite, caller)
    ]
    if not stale:
        return []
    flags: dict[str, str] = {}
    for suite in stale:
        flags |= recordings.unknown_flags(recordings.renewal(suite, {}, caller, repository.parse))
    words = ["ci", *([shown(options.config)] if options.config else []), "--update"]
    words += (word for flag in flags.items() for word in flag)
    return [f"Bring the recordings up to date, and commit them: {command_line(*words)}"]


def _about_kept(kept: Sequence[Path]) -> list[str]:
    folders = ", ".join(dict.fromkeys(shown(path.parent if kept[1:] else path) for path in kept))
    return [f"Recorded in {folders}. Commit that, and `ci --offline` needs no key."] if kept else []
