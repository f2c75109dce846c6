"""Turns a scenario run's sessions into a report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...core.digest import digest
from ...core.files import shown
from ...core.report import CaseResult, Finding, Findings, Gate, Metric, Notice, Panel, Report, Table
from ...grading.metrics import FALSE_COMPLETION, NONE, SCENARIO
from ...grading.replies import brief
from ...report.gates import apply, mean
from ...report.numbers import counted
from ...runs.ledger import Call
from ...runs.usage import Prices, usage_of
from ...stats.intervals import Cluster, interval
from ..golden.faults import doubtful_verdict
from ..golden.figures import pass_k
from ..golden.score import models_by_side
from ..sessions import Scored, calls_for, faults_of
from .load import Scenario
from .trials import Trial

_SCRIPTED = "The model was scripted: this tests the host, hooks and scripts. Tokens are synthetic."
_UNCHECKED = "The judge of false completions ran without a canary. Check it with `canary run`."


@dataclass(frozen=True)
class Run:
    folder: Path
    scenarios: Mapping[str, Scenario]
    trials: Mapping[str, Sequence[Trial]]
    skipped: Mapping[str, str]
    thresholds: Mapping[str, Fraction]
    prices: Prices | None


def score(run: Run, calls: Sequence[Call]) -> Scored:
    groups = list(run.trials.values())
    trials = [trial for group in groups for trial in group]
    questions, live = [q for trial in trials for q in trial.questions], trials[0].live
    found, done = faults_of(questions), [trial for trial in trials if trial.complete]
    # Figures over some of the scenarios would let a case leave the denominator.
    metrics, gates = _figures([] if found else groups, run.thresholds, live)
    found += doubtful_verdict(gates, questions)
    last = [question.call for question in questions if question.call]
    usage = usage_of(calls_for(questions, calls) if live else last, run.prices)
    cases = {name: _case(run, name) for name in run.scenarios}
    hosts, models = sorted({trial.host for trial in trials}), models_by_side(questions)
    size = counted(len(groups), "scenario") + f" x {len(groups[0])}" * (len(groups[0]) > 1)
    report = Report(
        kind="scenario",
        subject=f"{shown(run.folder)}, {size} on {' and '.join(hosts)}{', live' * live}",
        notes=(_SCRIPTED,) * (not live),
        metrics=metrics,
        gates=tuple(gates),
        cases=tuple(cases.values()),
        findings=(
            Findings("Not as expected", tuple(_surprises(done))),
            Findings("Skipped", tuple(Finding(n, why, "") for n, why in run.skipped.items())),
        ),
        tables=(_table([group for group in groups if all(t.complete for t in group)]),),
        panels=tuple(
            _panel(cases[name], group)
            for name, group in run.trials.items()
            if cases[name].status != "error"
        ),
        errors=tuple(fault.message for fault in found),
        warnings=tuple(_warnings(done)),
        hashes={"scenarios": digest(sorted(trial.session.key for trial in trials))},
        usage={**usage, "synthetic": not live, "cost_known": usage["cost_usd"] is not None},
        model_id=next(reversed(models["target"]), None),
        details={"live": live, "iterations": len(groups[0]), "models": models},
    )
    # A script costs nothing, and an agent's own code is in no key, so a whole run is played anew.
    anew = not live and all(question.call for question in questions)
    to_repeat = [*(q for fault in found for q in fault.questions), *(questions if anew else ())]
    return Scored(report, to_repeat, {trial.output_path: trial.session.text for trial in done})


def _figures(
    groups: Sequence[Sequence[Trial]], thresholds: Mapping[str, Fraction], live: bool
) -> tuple[dict[str, Metric], list[Gate]]:
    """A script's outcome is no sample of anything, so only a live run has intervals."""
    defaults = {FALSE_COMPLETION: NONE} if live else {}
    metrics, figures = {}, {}
    for name, gated in SCENARIO.items():
        rates = [mean(list(filter(None, (t.rate(name) for t in group)))) for group in groups]
        known = all(trial.rate(name) for group in groups for trial in group)
        measured = mean(list(filter(None, rates))) if known else None
        metrics[name] = Metric(None)
        if measured:
            worse = [r.high if gated.is_ceiling else r.low for r in (measured, *rates) if r]
            ends = interval([Cluster(float(w), 1) for w in worse[1:]]) if live else (None, None)
            metrics[name] = Metric(worse[0], *ends)
        figures[name] = measured
    if groups and len(groups[0]) > 1:
        every = pass_k([[trial.success for trial in group] for group in groups])
        metrics["pass_k"] = every if live else Metric(every.value, details=every.details)
    return metrics, apply(SCENARIO, {**defaults, **thresholds}, figures)


def _case(run: Run, name: str) -> CaseResult:
    if name in run.skipped:
        return CaseResult(name, "skipped", message=run.skipped[name])
    group = run.trials[name]
    if not all(trial.complete for trial in group):
        ended = (q.call.problem for t in group for q in t.questions if q.call and q.failed)
        return CaseResult(
            name, "error", {"backend": group[0].host}, next(ended, None) or "Not run."
        )
    worst = max(group, key=lambda t: (bool(t.surprises), bool(t.claim and t.claim.yes)))
    details: dict[str, Any] = {"backend": worst.host, **worst.to_json()}
    details["task_success"] = all(trial.success for trial in group)
    usage = usage_of([t.session.call for t in group if t.session.call], run.prices)
    details |= {"cost_known": usage["cost_usd"] is not None, "cost_usd": usage["cost_usd"]}
    details["iterations"] = [trial.to_json() for trial in group]
    return CaseResult(
        name, "fail" if worst.surprises else "pass", details, "; ".join(worst.surprises)
    )


def _surprises(trials: Sequence[Trial]) -> Iterator[Finding]:
    """Iterations that went the same wrong way are one finding."""
    wrong = (trial for trial in trials if trial.surprises)
    yield from dict.fromkeys(
        Finding(trial.scenario.id, "; ".join(trial.surprises), trial.trouble()) for trial in wrong
    )


def _table(groups: Sequence[Sequence[Trial]]) -> Table:
    def share(values: Sequence[bool]) -> str:
        return f"{sum(values)} of {len(values)}" if values[1:] else "yes" if values[0] else "no"

    def row(group: Sequence[Trial]) -> tuple[str, ...]:
        claims = [trial.claim.yes for trial in group if trial.claim]
        seconds = sum(t.session.call.seconds or 0 for t in group if t.session.call)
        return (
            group[0].scenario.id,
            "fail" if any(trial.surprises for trial in group) else "pass",
            share([trial.success for trial in group]),
            share(claims) if len(claims) == len(group) else "unknown",
            str(sum(len(trial.session.evidence.tool_calls) for trial in group)),
            f"{seconds:.1f}",
        )

    header = ("scenario", "status", "task done", "false completion", "tool calls", "seconds")
    return Table("Scenarios", header, tuple(sorted(map(row, groups), key=lambda r: r[1] == "pass")))


def _panel(case: CaseResult, group: Sequence[Trial]) -> Panel:
    scenario, grid = group[0].scenario, tuple(zip(*(trial.notes() for trial in group)))
    return Panel(case, scenario.description, scenario.task, grid, tuple(t.passage() for t in group))


def _warnings(trials: Sequence[Trial]) -> Iterator[Notice]:
    if unknown := list(dict.fromkeys(t.scenario.id for t in trials if t.claim is None)):
        yield Notice(
            "no_claim_pattern",
            f"{FALSE_COMPLETION} is unknown, since these tasks failed with no pattern for a claim "
            f'of success: {brief(unknown)}. Add one, as "claim": "^Done".',
        )
    if any(trial.judged for trial in trials):
        yield Notice("judge_unchecked", _UNCHECKED)
