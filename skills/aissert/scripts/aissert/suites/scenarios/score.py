"""Turns a scenario run's sessions into a report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from ...core.files import shown
from ...core.report import CaseResult, Finding, Findings, Gate, Metric, Notice, Panel, Report, Table
from ...core.request import ORACLE, RECALL
from ...grading import faults
from ...grading.metrics import FALSE_COMPLETION, NONE, SCENARIO
from ...grading.replies import brief
from ...grading.scores import made_files, output_path
from ...grading.trial import trials_in
from ...report.gates import apply, mean, worst_case
from ...report.numbers import counted
from ...runs.exchange import models_by_side
from ...runs.plan import Scored
from ...runs.recording import Recording
from ...runs.usage import Prices, model_calls, usage_of
from ...stats.intervals import Cluster, interval
from ..golden.figures import pass_k
from .spec import KIND, ScenarioCase, ScenarioSpec
from .trials import ScenarioTrial

_SCRIPTED = "The model was scripted: this tests the host, hooks and scripts. Tokens are synthetic."
_UNCHECKED = "The judge of false completions ran without a canary. Check it with `canary run`."


def score(spec: ScenarioSpec, recording: Recording) -> Scored:
    exchanges, live = recording.exchanges, spec.live
    cases = {case.item.id: case for case in spec.cases}
    groups: dict[str, list[ScenarioTrial]] = {}
    for trial in (trials := trials_in(exchanges, (case.item for case in spec.cases))):
        groups.setdefault(trial.item.id, []).append(
            ScenarioTrial(cases[trial.item.id], live, trial)
        )
    done = [trial for group in groups.values() for trial in group if trial.is_scored]
    whole = {name: group for name, group in groups.items() if all(t.is_scored for t in group)}
    found = [
        *faults.faults_of([e for trial in trials for e in trial.exchanges]),
        *_unreadable_files(groups.values()),
    ]
    # Figures over some of the scenarios would let a case leave the denominator.
    metrics, gates = _figures([] if found else list(groups.values()), spec.thresholds, live)
    found += faults.doubtful_verdict(gates, exchanges)
    last = [e.call for e in exchanges if e.call and e.slot.role != ORACLE]
    usage, models = (
        usage_of(model_calls(exchanges) if live else last, spec.prices),
        models_by_side(exchanges),
    )
    results = {n: _case(case, groups.get(n, ()), spec.prices) for n, case in cases.items()}
    report = Report(
        kind=KIND,
        subject=f"{shown(recording.paths['folder'])}, {_scope(spec)}",
        notes=() if live else (_SCRIPTED,),
        metrics=metrics,
        gates=tuple(gates),
        cases=tuple(results.values()),
        findings=(
            Findings("Not as expected", tuple(_surprises(done, spec.iterations))),
            Findings("Reasons to skip", tuple(_skipped(spec.cases))),
        ),
        tables=(_table(list(whole.values())),),
        panels=tuple(_panel(results[name], group) for name, group in whole.items()),
        errors=tuple(fault.message for fault in found),
        warnings=tuple(_warnings(spec, done)),
        hashes={"scenarios": spec.hash},
        usage={**usage, "synthetic": not live, "cost_known": usage["cost_usd"] is not None},
        model_id=spec.model_id or next(reversed(models["target"]), None),
        details={"live": live, "iterations": spec.iterations, "models": models},
    )
    outputs: dict[str, str | bytes] = {}
    for played in done:
        outputs |= {output_path(played.trial): played.session.text, **made_files(played.trial)}
    # A script costs nothing, and an agent's own code is in no key, so a whole run is played anew.
    if not live and all(exchange.call for exchange in exchanges):
        return Scored(report, outputs, exchanges)
    return Scored(report, outputs, [*faults.to_repeat(found), *faults.lost_workspaces(trials)])


def _unreadable_files(groups: Iterable[Sequence[ScenarioTrial]]) -> Iterator[faults.Fault]:
    for trial in (trial for group in groups for trial in group):
        for message in trial.unreadable:
            yield faults.Fault(f"{trial.session.slot}: {message}", [trial.trial.target])


def _scope(spec: ScenarioSpec) -> str:
    hosts = [case.host for case in spec.cases if not case.skip]
    size = counted(len(hosts), "scenario") + (
        f" x {spec.iterations}" if spec.iterations > 1 else ""
    )
    return f"{size} on {' and '.join(sorted(set(hosts)))}{', live' if spec.live else ''}"


def _figures(
    groups: Sequence[Sequence[ScenarioTrial]], thresholds: Mapping[str, Fraction], live: bool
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
            worse = [worst_case(gated, r) for r in (measured, *rates) if r]
            ends = interval([Cluster(float(w), 1) for w in worse[1:]]) if live else (None, None)
            metrics[name] = Metric(worse[0], *ends)
        figures[name] = measured
    if groups and len(groups[0]) > 1:
        every = pass_k([[trial.success for trial in group] for group in groups])
        metrics["pass_k"] = every if live else Metric(every.value, details=every.details)
    return metrics, apply(SCENARIO, {**defaults, **thresholds}, figures)


def _case(case: ScenarioCase, group: Sequence[ScenarioTrial], prices: Prices | None) -> CaseResult:
    name = case.item.id
    if case.skip:
        return CaseResult(name, "skipped", message=case.skip)
    if not all(trial.trial.complete for trial in group):
        ended = (e.call.problem for t in group for e in t.trial.exchanges if e.call and e.failed)
        return CaseResult(name, "error", {"backend": case.host}, next(ended, None) or "Not run.")
    if messages := [message for trial in group for message in trial.unreadable]:
        return CaseResult(name, "error", {"backend": case.host}, messages[0])
    worst = max(group, key=lambda t: (bool(t.surprises), bool(t.claim and t.claim.yes)))
    details: dict[str, Any] = {"backend": case.host, **worst.to_json()}
    details["task_success"] = all(trial.success for trial in group)
    usage = usage_of([e.call for t in group for e in t.trial.turns if e.call], prices)
    details |= {"cost_known": usage["cost_usd"] is not None, "cost_usd": usage["cost_usd"]}
    details["iterations"] = [trial.to_json() for trial in group]
    return CaseResult(
        name, "fail" if worst.surprises else "pass", details, "; ".join(worst.surprises)
    )


def _surprises(trials: Sequence[ScenarioTrial], iterations: int) -> Iterator[Finding]:
    """Iterations that went the same wrong way are one finding."""
    alike: dict[tuple[str, str], list[ScenarioTrial]] = {}
    for trial in trials:
        for surprise in trial.surprises:
            alike.setdefault((trial.case.item.id, surprise), []).append(trial)
    for (name, surprise), (first, *others) in alike.items():
        count = f"{1 + len(others)} of {iterations} sessions." if iterations > 1 else ""
        cause = first.trouble() if surprise == first.surprises[0] else ""
        yield Finding(name, surprise, f"{count} {cause}".strip())


def _skipped(cases: Iterable[ScenarioCase]) -> Iterator[Finding]:
    by_reason: dict[str, list[str]] = {}
    for case in (case for case in cases if case.skip):
        by_reason.setdefault(case.skip, []).append(case.item.id)
    for reason, (first, *others) in by_reason.items():
        yield Finding(first, reason, f"Also skipped: {', '.join(others)}" if others else "")


def _table(groups: Sequence[Sequence[ScenarioTrial]]) -> Table:
    def share(values: Sequence[bool]) -> str:
        return f"{sum(values)} of {len(values)}" if values[1:] else "yes" if values[0] else "no"

    def row(group: Sequence[ScenarioTrial]) -> tuple[str, ...]:
        claims = [trial.claim.yes for trial in group if trial.claim]
        seconds = sum(e.call.seconds or 0 for t in group for e in t.trial.turns if e.call)
        return (
            group[0].case.item.id,
            "fail" if any(trial.surprises for trial in group) else "pass",
            share([trial.success for trial in group]),
            share(claims) if len(claims) == len(group) else "unknown",
            str(sum(len(trial.tool_calls) for trial in group)),
            f"{seconds:.1f}",
        )

    header = ("scenario", "status", "task done", "false completion", "tool calls", "seconds")
    title = "Scenarios (one passes if it goes as expected, even if its task is meant to fail)"
    return Table(title, header, tuple(sorted(map(row, groups), key=lambda r: r[1] == "pass")))


def _panel(case: CaseResult, group: Sequence[ScenarioTrial]) -> Panel:
    scenario, grid = group[0].case, tuple(zip(*(trial.notes() for trial in group)))
    return Panel(
        case, scenario.description, scenario.item.snapshot, grid, tuple(t.passage() for t in group)
    )


def _warnings(spec: ScenarioSpec, trials: Sequence[ScenarioTrial]) -> Iterator[Notice]:
    for name in spec.unread:
        yield Notice(
            "unread_scenario",
            f"{name}: looks like a scenario, but is not run. Only the .yaml and .json files in the "
            "suite's own folder are.",
        )
    if unknown := list(dict.fromkeys(t.case.item.id for t in trials if t.claim is None)):
        yield Notice(
            "no_claim_pattern",
            f"{FALSE_COMPLETION} is unknown, since these tasks failed with no pattern for a claim "
            f'of success: {brief(unknown)}. Add one, as "claim": "^Done".',
        )
    if any(trial.trial.asked(RECALL) for trial in trials):
        yield Notice("judge_unchecked", _UNCHECKED)
