"""Takes the steps of one `ci`: the live suites in one pool, and the others one by one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...core.caller import Caller
from ...core.errors import AissertError, Stale
from ...core.files import relative, shown
from ...core.outcome import Outcome
from ...core.report import Notice, Report
from ...report.files import remove_reports, write_reports
from ...report.summary import one_line
from ...runs import runner
from ...runs.pool import Pool
from ..invocation import failure
from . import recordings
from .commands import named_paths
from .options import flag_of
from .sources import base_run, planned
from .steps import CHECK, LIVE, SKIP, Repository, Step
from .strict import made_strict
from .suites import Suite
from .summary import SuiteResult


class Tour:
    """`reports` has a folder for each suite. `kept` are the recordings that were written."""

    def __init__(self, repository: Repository, steps: Sequence[Step], reports: Path) -> None:
        self._repository, self._steps, self._reports = repository, steps, reports
        self._caller = repository.caller
        live = (step.renewal or step.suite for step in steps if step.renewal or step.action == LIVE)
        self.pool = Pool(repository.options.limits(suite.options for suite in live))
        self.kept: list[Path] = []
        self.is_interrupted = self.can_go_on = False
        self._results: dict[str, SuiteResult] = {}

    def run(self) -> list[SuiteResult]:
        try:
            self._together([step for step in self._steps if step.renewal])
            self._in_order([s for s in self._steps if s.suite.entry.name not in self._results])
        except KeyboardInterrupt:
            self.is_interrupted = True
        return [self._results.get(s.suite.entry.name) or _skipped(s) for s in self._steps]

    def _in_order(self, steps: Sequence[Step]) -> None:
        """Live suites wait for each other, until a suite needs what one of them reads or writes."""
        waiting, read, written = list[Step](), set[Path](), set[Path]()
        for step in steps:
            if step.action == SKIP and not step.problems:
                continue
            reads, writes = self._reads(step.suite), self._folder(step.suite).resolve()
            if writes in read or not written.isdisjoint((*reads, writes)):
                self._together(waiting)
                waiting, read, written = [], set(), set()
            if step.action == LIVE:
                waiting.append(step)
                read |= reads
                written.add(writes)
            elif not self.is_interrupted:
                self._alone(step)
        self._together(waiting)

    def _reads(self, suite: Suite) -> set[Path]:
        """The paths that it names, and the folders that hold them."""
        project = self._caller.folder
        named = [*named_paths(suite.options, project), project / suite.entry.against]
        return {place for path in map(Path.resolve, named) for place in (path, *path.parents)}

    def _folder(self, suite: Suite) -> Path:
        own: Path | None = suite.options.run_dir if suite.command.writes else None
        return own or self._reports / suite.entry.folder

    def _begin(self, suite: Suite) -> None:
        self._caller.say(one_line(f"== {suite.entry.name}: {' '.join(suite.entry.words)}"))
        remove_reports(self._reports / suite.entry.folder)

    def _alone(self, step: Step) -> None:
        suite, warnings = step.suite, list(step.warnings)
        self._begin(suite)
        is_own_run = suite.command.writes and not (suite.is_live or step.problems)
        folder = self._folder(suite) if is_own_run else self._reports / suite.entry.folder
        try:
            if step.problems:
                raise AissertError(*step.problems)
            against = base_run(suite, self._repository, self._reports, warnings)
            if step.action == CHECK:
                outcome = recordings.check_recording(suite, self._caller, against)
                outcome = replace(outcome, afterwards=())
            else:
                outcome = _attempt(suite, self._caller, folder if is_own_run else None, against)
        except Stale as error:
            outcome = failure(suite.invocation.name, AissertError(*error.changes), self._caller)
        except Exception as error:
            outcome = failure(suite.invocation.name, error, self._caller)
        for line in outcome.afterwards:
            self._caller.say(line)
        self.is_interrupted |= outcome.interrupted
        self._note(step, outcome.report, folder, warnings, has_reports=is_own_run)

    def _together(self, steps: Sequence[Step]) -> None:
        if steps and not self.is_interrupted:
            self.is_interrupted = runner.run_together(self._runs(steps), self.pool, self._caller)

    def _runs(self, steps: Sequence[Step]) -> Iterator[tuple[runner.PlannedRun, runner.Done]]:
        """Each is read only when the workers need it, so that they need not wait for all."""
        for step in steps:
            suite, warnings = step.renewal or step.suite, list(step.warnings)
            self._begin(suite)
            # A `check` suite's own reports go to its usual folder, once its run is made.
            folder = self._folder(suite)
            folder = folder if step.suite.is_live else folder.with_name(f"{folder.name}.run")
            done = partial(self._done, step, folder, warnings)
            try:
                against = base_run(suite, self._repository, self._reports, warnings)
                run = planned(suite, self._repository, folder, against)
            except Exception as error:
                done(error)
            else:
                yield run, done

    def _done(
        self, step: Step, folder: Path, warnings: list[Notice], result: Outcome | Exception
    ) -> None:
        suite, has_run = step.renewal or step.suite, isinstance(result, Outcome)
        if not isinstance(result, Outcome):
            result = failure(suite.invocation.name, result, self._caller)
        report = result.report
        self.can_go_on |= has_run and bool(report.errors)
        if suite.recording and not made_strict(report, suite.entry).errors:
            try:
                self._keep(step, suite, folder)
            except (AissertError, OSError) as error:
                errors = failure(suite.invocation.name, error, self._caller).report.errors
                report = replace(report, errors=errors)
        if step.suite.is_live or report.errors:
            self._note(step, report, folder, warnings, has_reports=True)

    def _keep(self, step: Step, suite: Suite, run: Path) -> None:
        """A recording that is up to date stays, so that a run by hand changes no committed file."""
        assert suite.recording
        if run.resolve() == suite.recording.resolve():
            return
        if step.renewal or recordings.is_outdated(suite, self._caller):
            self.kept.append(recordings.keep(run, step.suite, self._caller.folder))

    def _note(
        self, step: Step, given: Report, folder: Path, warnings: list[Notice], has_reports: bool
    ) -> None:
        suite = step.suite
        report = made_strict(given, suite.entry)
        # The suite's own reports must not pass where this run does not.
        if not has_reports or report.errors != given.errors:
            write_reports(report, folder)
        reports = relative(folder, self._reports) if (folder / "results.json").exists() else None
        self._results[suite.entry.name] = SuiteResult(
            suite.entry,
            step.why,
            report,
            reports,
            suite.invocation.report_only,
            tuple(warnings),
            is_recorded=recordings.place_of(suite) is not None,
        )


def _attempt(suite: Suite, caller: Caller, run_dir: Path | None, against: Path | None) -> Outcome:
    """Its words get the options too, since they are shown as the command that goes on."""
    given = {name: path for name, path in (("run_dir", run_dir), ("against", against)) if path}
    more = (word for name, path in given.items() for word in (flag_of(name), shown(path)))
    invocation = suite.with_options(**given).invocation
    return replace(invocation, words=(*invocation.words, *more)).attempt(caller)


def _skipped(step: Step) -> SuiteResult:
    if step.action == SKIP:
        return SuiteResult(step.suite.entry, step.why, warnings=step.warnings)
    return SuiteResult(step.suite.entry, "the run was interrupted")
