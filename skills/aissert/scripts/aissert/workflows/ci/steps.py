"""What this `ci` does with each suite. All is decided before any runs, since a run writes files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.caller import Caller
from ...core.errors import collecting
from ...core.files import relative, shown
from ...core.report import Notice
from ...core.skill import Skill
from ...hosts.auto import installed_agent
from ...hosts.options import AUTO
from ...runs.folder import is_run
from . import recordings
from .changes import Changes, matching
from .config import FILE, Config
from .options import CiOptions
from .suites import Parse, Suite

# A suite's own command with no model; its recording scored in its place; a run in the pool.
SKIP, RUN, CHECK, LIVE = "skip", "run", "check", "live"
_OFFLINE = "it calls a model, and this run is --offline"
_UNRECORDED = "it keeps no recording, and this run is --update"
_NO_AGENT = "it needs Claude Code or Codex"
_UNTESTED = Notice("offline", "was not tested, for want of a model.")
_NO_AGENT_WARNING = Notice("no_agent", f"was not tested, since {_NO_AGENT} as its backend.")


@dataclass(frozen=True)
class Repository:
    """`caller.folder` is that of aissert.json."""

    config: Config
    options: CiOptions
    caller: Caller
    parse: Parse
    changes: Changes | None


@dataclass(frozen=True)
class Step:
    """A suite with `problems` does not run. A `renewal` records it again first."""

    suite: Suite
    action: str
    why: str = ""
    problems: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()
    renewal: Suite | None = None


def steps_for(suites: Sequence[Suite], repository: Repository) -> list[Step]:
    steps, renewed = [], set[Path]()
    for suite in suites:
        step, place = _step(suite, repository), recordings.place_of(suite)
        is_due = repository.options.update and step.action != SKIP and place not in renewed
        if is_due and place and recordings.is_outdated(suite, repository.caller):
            renewed.add(place)
            step = _renewing(step, repository)
        steps.append(step)
    return steps


def _step(suite: Suite, repository: Repository) -> Step:
    options = repository.options
    on_recordings = options.offline or options.update
    is_touched, why = _is_touched(suite, repository, on_recordings)
    if not is_touched:
        return Step(suite, SKIP, why)
    if not suite.is_live:
        return Step(suite, RUN, why)
    if on_recordings and suite.recording:
        return Step(suite, CHECK, why)
    if on_recordings:
        problems = _input_problems(suite, repository)
        return Step(
            suite, SKIP, _OFFLINE if options.offline else _UNRECORDED, problems, (_UNTESTED,)
        )
    if _lacks_an_agent(suite):
        return Step(
            suite, SKIP, _NO_AGENT, _input_problems(suite, repository), (_NO_AGENT_WARNING,)
        )
    return Step(suite, LIVE, why)


def _is_touched(suite: Suite, repository: Repository, on_recordings: bool) -> tuple[bool, str]:
    """And why. In doubt it is."""
    changes, project = repository.changes, repository.caller.folder
    if not changes or (inputs := suite.command.inputs(suite.options, project)) is None:
        return True, ""
    paths = suite.entry.paths
    if lost := next((path for path in paths if not any(matching(path, project))), None):
        return True, f'"{lost}" in its paths names no file, so it always runs'
    inputs += [suite.recording] if on_recordings and suite.recording else []
    inputs += recordings.files_read(suite, [skill for skill in inputs if isinstance(skill, Skill)])
    if file := changes.touching([repository.config.file, *inputs], paths):
        return True, f"{relative(file, project)} changed"
    return False, f"nothing that it reads has changed since {changes.ref}"


def _input_problems(suite: Suite, repository: Repository) -> tuple[str, ...]:
    """A suite that could not run with a model either must not pass for one that was skipped."""
    problems: list[str] = []
    with collecting(problems):
        suite.command.validate(suite.options, repository.caller.folder)
    return tuple(problems)


def _lacks_an_agent(suite: Suite) -> bool:
    """A suite that was written out, with no host to be found, is an error as it is alone."""
    is_open = suite.command.needs_agent and suite.options.backend == AUTO
    is_chosen = suite.entry.match and is_open and not suite.options.command
    return suite.lacks_an_agent or bool(is_chosen and not installed_agent())


def _renewing(step: Step, repository: Repository) -> Step:
    defaults = repository.options.defaults
    renewal = recordings.renewal(step.suite, defaults, repository.caller, repository.parse)
    assert renewal.recording
    why = "its recording was " + ("stale" if is_run(renewal.recording) else "missing")
    if _lacks_an_agent(renewal):
        problem = (
            f"cannot be recorded, since {_NO_AGENT} as its backend. Choose one with --backend, "
            f'or add "recorded": false to the suite in {FILE}.'
        )
    elif unknown := recordings.unknown_flags(renewal):
        problem = (
            f"{shown(renewal.recording)}: was made with {' and '.join(unknown)}, whose value no "
            "recording keeps. Give it again, or choose another --backend."
        )
    else:
        return replace(step, why=why, renewal=renewal)
    return replace(step, why=why, problems=(problem,))
