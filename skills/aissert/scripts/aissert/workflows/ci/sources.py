"""The earlier runs that a suite is compared with, or takes replies from."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.errors import AissertError
from ...core.report import Notice
from ...runs.folder import is_run
from ...runs.runner import PlannedRun
from . import recordings
from .steps import Repository
from .strict import refuse_canary_off
from .suites import Suite


def base_run(
    suite: Suite, repository: Repository, copies: Path, warnings: list[Notice]
) -> Path | None:
    """The run to compare with: the base branch's copy of `against`, or else the one here.

    For a glob, `against` is a folder with a run for each match, which a new match does not have.
    """
    entry, changes = suite.entry, repository.changes
    if not entry.against:
        return None
    name = f"{entry.against.rstrip('/')}/{entry.folder}" if entry.match else entry.against
    here, copy = repository.caller.folder / name, copies / f"{entry.folder}.base"
    if changes and changes.copy_run(here, copy):
        return copy
    is_own = (own := recordings.place_of(suite)) and own.resolve() == here.resolve()
    if not (is_run(here) or entry.match or (is_own and suite.recording)):
        raise AissertError(
            f"{entry.place}: against: {name} is not a run, here or on the base branch. "
            f"Record one with `eval --run-dir {name}`, and commit it."
        )
    if changes or not is_run(here):
        where = f"{changes.ref} has" if changes else "There is"
        warnings.append(
            Notice("not_compared", f"{where} no run at {name}, so nothing was compared.")
        )
        return None
    options = repository.options
    is_checked = is_own and (not suite.is_live or options.offline or options.update)
    return None if is_checked else here


def planned(suite: Suite, repository: Repository, folder: Path, against: Path | None) -> PlannedRun:
    """A live suite's run into `folder`, taking what it can from `--reuse` or its recording."""
    options, earlier = repository.options, None
    refuse_canary_off(suite.options, suite.entry)
    if options.reuse and is_run(options.reuse / suite.entry.folder):
        earlier = options.reuse / suite.entry.folder
    elif options.update:
        earlier = recordings.reusable(suite.recording)
    values: dict[str, object] = {"run_dir": folder, "dry_run": options.dry_run}
    values |= {"against": against} if against else {}
    if hasattr(suite.options, "reuse"):
        values |= {} if suite.options.reuse or suite.options.regrade else {"reuse": earlier}
        earlier = None
    assert suite.command.plan
    run = suite.command.plan(suite.with_options(**values).options, repository.caller)
    return replace(run, earlier=earlier)
