"""Takes a run of the fact pipeline from its settings to its reports."""

from __future__ import annotations

import argparse
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import outermost, relative, shown
from ..core.outcome import Outcome
from ..core.skill import Skill
from ..core.workspace import AgentConfig, Workspace
from ..report.files import remove_reports, write_outputs, write_reports
from ..runs.folder import RUNS, is_run, locked, new_folder
from ..runs.ledger import Ledger
from ..suites.golden import supplied
from ..suites.golden.estimate import estimate
from ..suites.golden.plan import FactSuite
from ..suites.golden.recording import Recording
from ..suites.golden.runs import score_against
from ..suites.golden.spec import EVAL, Spec, load_spec, save_spec
from .choose import Choice
from .console import say
from .driver import Driver
from .options import prices_of

_CANARY_LASTS = 24 * 3600


@dataclass(frozen=True)
class Sources:
    """What a run needs beside its settings. `paths` become the settings' relative ones."""

    paths: Mapping[str, Path | None] = field(default_factory=dict)
    skill: Skill | None = None
    outputs: Mapping[str, Sequence[str]] | None = None


def record(args: argparse.Namespace, spec: Spec, choice: Choice, sources: Sources) -> Outcome:
    spec = replace(spec, model_id=args.model_id or spec.model_id, prices=prices_of(args))
    if args.dry_run:
        return Outcome(estimate(Recording(spec, Ledger(args.run_dir or Path(RUNS, "none")))))
    folder = args.run_dir or new_folder(spec.target_skill or spec.kind)
    spec = replace(
        spec, paths={name: relative(p, folder) for name, p in sources.paths.items() if p}
    )
    answers = (sources.paths.get(name) for name in ("golden", "against"))
    hidden = outermost(folder, Path(RUNS), *filter(None, answers))
    golden = sources.paths.get("golden")
    place = Workspace(sources.skill, AgentConfig(), hidden, suite=golden and golden.resolve())
    driver = Driver(args, folder, choice)
    if not spec.replay:
        say(f"Run folder: {shown(folder)}")
    with locked(folder):
        if is_run(folder):
            _spare(load_spec(folder), spec, folder)
        recording = Recording(spec, Ledger(folder))
        remove_reports(folder)
        save_spec(spec, folder)
        _reopen(recording, folder, driver.continuing)
        if sources.outputs:
            supplied.enter(sources.outputs, recording)
        driver.run(FactSuite(recording, place), recording.ledger)
        scored = score_against(recording, folder)
        report = driver.settle(scored.report)
        write_outputs(scored.files, folder)
        write_reports(report, folder)
    return driver.result(report)


def _spare(held: Spec, spec: Spec, folder: Path) -> None:
    """A canary run or the demo would drop an eval's items and outputs, and `check` would pass."""
    if held.kind == EVAL and not held.replay and (spec.kind != EVAL or spec.replay):
        raise AissertError(
            f"{shown(folder)}: holds a run of `eval`, which this would overwrite. "
            "Give another --run-dir."
        )


def _reopen(recording: Recording, folder: Path, continuing: bool) -> None:
    """Running again re-asks what went wrong, and checks the judges again if a day has passed."""
    ledger = recording.ledger
    if not ledger.calls:
        return
    scored = score_against(recording, folder)
    repeat = frozenset() if continuing else scored.to_repeat
    ledger.reopen(repeat)
    if scored.canary and scored.canary.passed and (scored.unanswered or repeat):
        checked = max(question.call.at for question in scored.canary.questions if question.call)
        if time.time() - checked > _CANARY_LASTS:
            say("The judges were last checked over a day ago, so the canary runs again.")
            ledger.reopen(question.key for question in scored.canary.questions)
