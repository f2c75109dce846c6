"""Turns a recording into a report. A pure function: the same recording gives the same report."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ...core.job import PRECISION, RECALL, TARGET
from ...core.report import Case, Metric, Report, Table
from ...engine.usage import usage_of
from ...report.gates import Range, at_least, mean
from ...report.numbers import counted, figure
from . import faults, findings
from .canary import CanaryResult, score_canary
from .canary_report import canary_json, canary_report, unchecked_roles
from .faults import Fault
from .outputs import Scored, output_path, score_output
from .recording import Question, Recording, Trial
from .spec import CANARY, Spec

RATES = (PRECISION, RECALL)
REPLAY = "This is a replay: a real model's recorded replies, scored again. No model was called."
CANARY_OFF = "The canary was off: the judges were not checked, so these numbers may be wrong."


@dataclass(frozen=True)
class Score:
    """`to_repeat` holds the keys of the jobs that failed or caused an error."""

    report: Report
    files: Mapping[str, str]
    to_repeat: frozenset[str]
    unanswered: int
    canary: CanaryResult | None


def score(recording: Recording) -> Score:
    spec, canary = recording.spec, score_canary(recording)
    trials = list(recording.trials())
    questions = [*(canary.questions if canary else ()), *(q for t in trials for q in t.questions)]
    found = faults.failed_jobs(questions) + faults.changed_judge(questions)
    if spec.kind == CANARY and canary:
        found += faults.doubtful_verdict(canary.gates, questions)
        report = canary_report(canary)
    else:
        report = _eval_report(spec, trials, canary, found)
    stopped = canary is not None and canary.ended and not canary.passed
    unanswered = 0 if stopped else sum(question.call is None for question in questions)
    if unanswered:
        found.append(Fault(f"The run is unfinished: at least {counted(unanswered, 'job')} to go."))
    return Score(
        report=_with_provenance(report, recording, questions, found),
        files={output_path(trial): trial.target.text for trial in trials if trial.target.answered},
        to_repeat=frozenset(question.key for fault in found for question in fault.questions),
        unanswered=unanswered,
        canary=canary,
    )


def _eval_report(
    spec: Spec, trials: Sequence[Trial], canary: CanaryResult | None, found: list[Fault]
) -> Report:
    """Adds the faults that scoring shows to `found`."""
    trusted = canary is None or canary.passed
    outputs = [score_output(trial) for trial in trials if trusted and trial.complete]
    found += faults.missed_extractions(outputs) + (faults.failed_canary(canary) if canary else [])
    by_item: dict[str, list[Scored]] = defaultdict(list)
    for output in outputs:
        if not output.extractor_missed:
            by_item[output.trial.item.id].append(output)
    whole = [group for group in by_item.values() if len(group) == spec.iterations]
    # Figures over some of the items would let a case leave the denominator.
    groups = whole if len(whole) == len(spec.items) and not found else []
    gates = [at_least(name, spec.thresholds[name], _rate(name, groups)) for name in RATES]
    found += faults.doubtful_verdict(gates, (q for o in outputs for q in o.trial.questions))
    cases = [_case(spec, item.id, by_item[item.id], trusted) for item in spec.items]
    warnings = [CANARY_OFF] if canary is None else unchecked_roles(canary)
    if (unverified := sum(output.unverified for output in outputs)) and not found:
        warnings.append(
            f"{counted(unverified, 'fact')} stayed unverified, for want of a sound quote. "
            "The verdict is the same either way; the lower figures are shown."
        )
    size = f"{counted(len(spec.items), 'item')} x {counted(spec.iterations, 'iteration')}"
    return Report(
        kind="eval",
        subject=f"{spec.target_skill}, {size}{' (smoke)' if spec.smoke else ''}",
        metrics={
            **{name: _metric(name, groups) for name in RATES},
            "verbosity": _verbosity(groups),
        },
        gates=(*gates, *(canary.gates if canary else ())),
        cases=tuple(cases),
        findings=(
            findings.missing_facts(outputs, spec.iterations),
            findings.unsupported_claims(outputs, spec.iterations),
            findings.unverified_facts(outputs),
            findings.disagreements(canary.marks if canary else ()),
        ),
        tables=(_item_table(cases),) if outputs else (),
        warnings=tuple(warnings),
        details={
            "target_skill": spec.target_skill,
            "set_version": spec.set_version or None,
            "iterations": spec.iterations,
            "smoke": spec.smoke,
            "canary": canary_json(canary),
        },
    )


def _rate(name: str, groups: Sequence[Sequence[Scored]]) -> Range | None:
    """The mean over items of each item's mean. Every item has the same number of iterations."""
    return mean([output.rates[name] for group in groups for output in group])


def _metric(name: str, groups: Sequence[Sequence[Scored]]) -> Metric:
    rate = _rate(name, groups)
    if rate is None:
        return Metric(None, details={"spread": None})
    by_iteration = [statistics.mean(o.rates[name].low for o in outputs) for outputs in zip(*groups)]
    spread = {
        "min": min(by_iteration),
        "max": max(by_iteration),
        "stdev": round(statistics.stdev(by_iteration), 12) if len(by_iteration) > 1 else None,
        "by_iteration": by_iteration,
    }
    return Metric(rate.low, details={"spread": spread})


def _verbosity(groups: Sequence[Sequence[Scored]]) -> Metric:
    values = [output.verbosity for group in groups for output in group]
    value = sum(values, Fraction()) / len(values) if values else None
    return Metric(value, details={"unit": "facts stated per reference fact"})


def _case(spec: Spec, item_id: str, outputs: Sequence[Scored], trusted: bool) -> Case:
    groups = [outputs] if len(outputs) == spec.iterations else []
    gates = [at_least(name, spec.thresholds[name], _rate(name, groups)) for name in RATES]
    if groups:
        status = "pass" if all(gate.passed for gate in gates) else "fail"
    else:
        status = "error" if trusted else "skipped"
    details = {
        **{gate.name: gate.value for gate in gates},
        "verbosity": _verbosity(groups).value,
        "iterations": [output.to_json() for output in outputs],
    }
    return Case(item_id, status, details)


def _item_table(cases: Sequence[Case]) -> Table:
    def cell(case: Case, name: str) -> str:
        values = [iteration[name] for iteration in case.details["iterations"]]
        varies = len(set(values)) > 1
        spread = f" ({figure(min(values))} to {figure(max(values))})" if varies else ""
        return figure(case.details[name]) + spread

    rows = tuple(
        (c.id, c.status, *(cell(c, name) for name in RATES), figure(c.details["verbosity"]))
        for c in cases
    )
    return Table("Items", ("item", "status", *RATES, "verbosity"), rows)


def _with_provenance(
    report: Report, recording: Recording, questions: Sequence[Question], found: Sequence[Fault]
) -> Report:
    spec = recording.spec
    models: dict[str, Any] = {
        "target": faults.models_of(q for q in questions if q.slot.role == TARGET),
        "judge": faults.models_of(q for q in questions if q.slot.role != TARGET),
    }
    notes = {note for question in questions if question.call for note in question.call.notes}
    warnings = [*report.warnings, *sorted(notes)]
    if len(models["target"]) > 1:
        warnings.append(
            f"The outputs come from several models: {', '.join(models['target'])}. "
            "Pin one with --model."
        )
    main_role = "judge" if spec.kind == CANARY else "target"
    return replace(
        report,
        notes=(REPLAY,) if spec.replay else (),
        errors=tuple(fault.message for fault in found),
        warnings=tuple(warnings),
        hashes=spec.hashes,
        usage=usage_of(recording.ledger.calls),
        model_id=spec.model_id or next(reversed(models[main_role]), None),
        details={
            **report.details,
            "backends": {"target": spec.target.backend, "judge": spec.judge.backend},
            "models": models,
            "replay": spec.replay,
        },
    )
