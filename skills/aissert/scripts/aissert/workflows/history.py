"""Shows how the runs in a folder went over time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Chart, Finding, Findings, Point, Report, Table, notices
from ..core.request import PRECISION
from ..grading.grader import listings
from ..grading.metrics import RATES
from ..report.gates import verdict
from ..report.numbers import counted, figure
from ..report.results import metrics_json
from ..report.words import named
from ..runs.folder import RUNS, SETTINGS, is_run
from ..runs.recording import open_recording
from ..suites.golden.against import score_against
from ..suites.golden.findings import label
from ..suites.golden.next_step import portable
from ..suites.golden.score import ScoredRun
from ..suites.golden.spec import read_spec
from .compare import written


@dataclass(frozen=True)
class HistoryOptions:
    folder: Path = Path(RUNS)
    run_dir: Path | None = None


@dataclass(frozen=True)
class _Past:
    """What is kept of one run. `held` is whether most iterations met each item's expectations."""

    name: str
    at: float
    skill: str
    verdict: str
    metrics: Mapping[str, Mapping[str, Any]]
    made_with: Mapping[str, object]
    held: Mapping[tuple[str, str], bool]
    changed: tuple[str, ...] = ()

    def value(self, rate: str) -> float | None:
        value = self.metrics.get(rate, {}).get("value")
        return None if value is None else float(value)


def history(options: HistoryOptions, caller: Caller) -> Outcome:
    found, left_out = [], []
    for folder in sorted(filter(is_run, (f.parent for f in options.folder.rglob(SETTINGS)))):
        try:
            found.append(_read(folder, options.folder))
        except AissertError as error:
            left_out.append(f"Left out: {error.problems[0]}")
    if not found:
        cause = "holds no run of `eval`" if options.folder.is_dir() else "is not a folder"
        mend = f"Give the folder that your runs are in, such as {RUNS}."
        raise AissertError(f"{shown(options.folder)}: {cause}. {mend}", *left_out)
    by_skill: dict[str, list[_Past]] = defaultdict(list)
    runs = []
    for run in sorted(found, key=lambda run: run.at):
        runs.append(_with_changes(run, by_skill[run.skill]))
        by_skill[run.skill].append(runs[-1])
    lost = [row for series in by_skill.values() for row in _lost(series)]
    rows = tuple(Finding(row["item"], row["text"], _about(row)) for row in lost)
    latest = by_skill[runs[-1].skill]
    report = Report(
        kind="history",
        subject=f"{counted(len(runs), 'run')} under {shown(options.folder)}",
        lead=_lead(latest, sum(not row["back_in"] for row in lost)),
        next_step=_next_step(latest, options.folder),
        findings=(Findings("Lost along the way", rows),),
        tables=tuple(_table(skill, series) for skill, series in by_skill.items()),
        charts=tuple(chart for series in by_skill.values() for chart in _charts(series)),
        warnings=notices("left_out", left_out),
        details={"runs": list(map(_json, runs)), "lost": lost},
    )
    return written(report, options.run_dir)


def _read(folder: Path, top: Path) -> _Past:
    recording = open_recording(folder)
    spec = read_spec(recording)
    paths = {name: path for name, path in recording.paths.items() if path.exists()}
    scored = score_against(spec, replace(recording, paths=paths))
    models = scored.report.details["models"]
    made_with = {
        "skill": spec.hashes.get("skill"),
        "set": spec.item_hashes,
        "model": models["target"] or spec.target.model,
        "judge": (models["judge"] or spec.judge.model, spec.hashes.get("prompts")),
    }
    # Not the files' times, which a checkout or `check` moves.
    at = max((call.at for call in recording.calls), default=0)
    name = folder.relative_to(top).as_posix() if folder != top else folder.resolve().name
    figures = (verdict(scored.report), metrics_json(scored.report))
    return _Past(name, at, spec.target_skill, *figures, made_with, dict(_held(scored)))


def _held(scored: ScoredRun) -> Iterator[tuple[tuple[str, str], bool]]:
    for item, group in scored.variants.get("", {}).items():
        for rate in (rate for rate in listings() if rate != PRECISION):
            for rulings in zip(*(output.verdicts(rate) for output in group)):
                if met := [r.yes != RATES[rate].is_ceiling for r in rulings if not r.flaw]:
                    text = listings()[rate].prefix + label(rate, rulings[0])
                    yield (item, text), 2 * sum(met) > len(met)


def _with_changes(run: _Past, earlier: Sequence[_Past]) -> _Past:
    """Since the last run that had a verdict. A broken one may not even name its models."""
    last = next((past for past in reversed(earlier) if past.verdict != "error"), None)
    if last is None or run.verdict == "error":
        return run
    return replace(
        run, changed=tuple(k for k, v in run.made_with.items() if v != last.made_with[k])
    )


def _lost(series: Sequence[_Past]) -> list[dict[str, Any]]:
    """What is still lost comes first."""
    last: dict[tuple[str, str], bool] = {}
    rows: list[dict[str, Any]] = []
    missing: dict[tuple[str, str], dict[str, Any]] = {}
    for run in series:
        for key, is_held in run.held.items():
            if last.get(key) and not is_held:
                where = {"run": run.name, "changed": run.changed, "back_in": None}
                missing[key] = {"item": key[0], "text": key[1], **where}
                rows.append(missing[key])
            elif is_held and key in missing:
                missing.pop(key)["back_in"] = run.name
            last[key] = is_held
    return sorted(rows, key=lambda row: bool(row["back_in"]))


def _where(changed: Sequence[str]) -> str:
    cause = f"the {' and the '.join(changed)}" if changed else "nothing"
    return f"where {cause} changed"


def _about(row: Mapping[str, Any]) -> str:
    end = f"It is back in {row['back_in']}." if row["back_in"] else "It has not come back."
    return f"Lost in {row['run']}, {_where(row['changed'])}. {end}"


def _last_step(series: Sequence[_Past]) -> tuple[_Past, _Past] | None:
    """The runs between which a failing skill began to fail, or else the last two."""
    judged = [run for run in series if run.verdict != "error"]
    steps = list(zip(judged, judged[1:]))
    breaks = [(a, b) for a, b in steps if (a.verdict, b.verdict) == ("pass", "fail")]
    return next(reversed(breaks if breaks and judged[-1].verdict == "fail" else steps), None)


def _lead(series: Sequence[_Past], lost: int) -> str:
    outcome = {"pass": "passes", "fail": "fails"}.get(series[-1].verdict, "has no verdict")
    parts = [f"The latest run, {series[-1].name}, {outcome}."]
    if (step := _last_step(series)) and (step[0].verdict, step[1].verdict) == ("pass", "fail"):
        ends = {rate: [figure(run.value(rate)) for run in step] for rate in _rates(series)}
        moves = [f"{rate} went from {a} to {b}" for rate, (a, b) in ends.items() if a != b]
        how = f": {', and '.join(moves)}" if moves else ""
        parts.append(f"It began to fail in the run {step[1].name}, {_where(step[1].changed)}{how}.")
    if lost:
        parts.append(f"Still lost: {counted(lost, 'expectation')} that once held.")
    return " ".join(parts)


def _next_step(series: Sequence[_Past], folder: Path) -> str:
    if not (step := _last_step(series)):
        return ""
    a, b = (portable(folder / run.name, other) for run, other in zip(step, ("RUN_A", "RUN_B")))
    return f"See what changed, and whether it is more than noise: `aissert compare {a} {b}`"


def _rates(series: Sequence[_Past]) -> list[str]:
    return [rate for rate in RATES if any(run.value(rate) is not None for run in series)]


def _when(run: _Past) -> str:
    return datetime.fromtimestamp(run.at, timezone.utc).strftime("%Y-%m-%d %H:%M")


def _table(skill: str, series: Sequence[_Past]) -> Table:
    """The latest first, since a terminal shows only the first rows."""
    rates = _rates(series)
    rows = [
        (
            str(n),
            run.name,
            run.verdict,
            ", ".join(run.changed),
            *(figure(run.value(r)) for r in rates),
            _when(run),
        )
        for n, run in enumerate(series, 1)
    ]
    header = ("number", "run", "verdict", "changed", *rates, "UTC")
    return Table(f"Runs of {skill}, the latest first", header, tuple(reversed(rows)))


def _charts(series: Sequence[_Past]) -> Iterator[Chart]:
    for rate in _rates(series):
        points = tuple(
            Point(
                n, value, f"{run.name}: {figure(value)}", bool(run.changed), ", ".join(run.changed)
            )
            for n, run in enumerate(series, 1)
            if (value := run.value(rate)) is not None
        )
        caption = f"{named(rate)}. A ring says what changed in that run."
        title = f"{series[0].skill}: {rate}"
        yield Chart(title, caption, "number of the run", rate, points, points, x_is_share=False)


def _json(run: _Past) -> dict[str, Any]:
    own = {"target_skill": run.skill, "time": _when(run), "changed": run.changed}
    return {"run": run.name, "verdict": run.verdict, "metrics": run.metrics, **own}
