"""Turns a recording into a report. A pure function: the same recording gives the same report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...core.report import CaseResult, Notice, Report, notices
from ...core.request import TARGET
from ...grading.replies import brief
from ...report.numbers import counted
from ...runs.usage import usage_of
from ..canary.marks import CanaryResult, score_canary
from ..canary.report import CANARY_OFF, canary_json, canary_report, unchecked_roles
from . import faults, figures, findings
from .compare import Side, compare, with_comparison
from .faults import Fault
from .figures import Groups
from .outputs import ScoredTrial, output_path, score_output
from .panels import item_panel
from .recording import Question, Recording, Trial
from .spec import CANARY, SUPPLIED, Spec

REPLAY = "This is a replay: a real model's recorded replies, scored again. No model was called."


@dataclass(frozen=True)
class Score:
    """`to_repeat` holds the keys of the jobs that failed or caused an error."""

    report: Report
    files: Mapping[str, str]
    to_repeat: frozenset[str]
    unanswered: int
    canary: CanaryResult | None
    side: Side


def score(recording: Recording) -> Score:
    spec, canary = recording.spec, score_canary(recording)
    trials = list(recording.trials())
    questions = [*(canary.questions if canary else ()), *(q for t in trials for q in t.questions)]
    found = faults.failed_jobs(questions) + faults.changed_judge(questions)
    usage, models = _usage(recording, questions), models_by_side(questions)
    side = Side("with the skill", spec, {}, tuple(models["judge"]))
    if spec.kind == CANARY and canary:
        found += faults.doubtful_verdict(canary.gates, questions)
        report = canary_report(canary, spec.mutation)
    else:
        report, side = _eval_report(side, trials, canary, usage, found)
    stopped = canary is not None and canary.ended and not canary.passed
    unanswered = 0 if stopped else sum(question.call is None for question in questions)
    found += faults.unfinished(unanswered)
    report = replace(report, errors=tuple(fault.message for fault in found), usage=usage)
    return Score(
        report=_with_provenance(report, spec, questions, models),
        files={output_path(trial): trial.output for trial in trials if trial.target.answered},
        to_repeat=frozenset(question.key for fault in found for question in fault.questions),
        unanswered=unanswered,
        canary=canary,
        side=side,
    )


def _eval_report(
    side: Side,
    trials: Sequence[Trial],
    canary: CanaryResult | None,
    usage: Mapping[str, Any],
    found: list[Fault],
) -> tuple[Report, Side]:
    """Adds the faults that scoring shows to `found`."""
    spec, trusted = side.spec, canary is None or canary.passed
    scored = [score_output(trial) for trial in trials if trusted and trial.complete]
    found += faults.missed_extractions(scored) + (faults.failed_canary(canary) if canary else [])
    outputs = [output for output in scored if not output.trial.bare]
    whole = _whole_items(spec, outputs)
    # Figures over some of the items would let a case leave the denominator.
    sound = len(scored) == len(trials) and not found
    side = replace(side, groups=whole if sound else {})
    measured = figures.run_figures(spec, side.groups, usage)
    cases = _cases(spec, whole, trusted)
    tags, tag_table = figures.by_tag(side.groups)
    size = f"{counted(len(spec.items), 'item')} x {counted(spec.iterations, 'iteration')}"
    report = Report(
        kind="eval",
        subject=f"{spec.target_skill}, {size}{' (smoke)' if spec.smoke else ''}",
        notes=(REPLAY,) * spec.replay + (CANARY_OFF.text,) * (canary is None),
        metrics=measured.metrics,
        gates=(*measured.gates, *(canary.gates if canary else ())),
        cases=tuple(cases),
        findings=(
            *findings.of_outputs(outputs, spec.iterations),
            findings.disagreements(canary.marks if canary else ()),
        ),
        tables=(figures.item_table(cases), tag_table),
        panels=tuple(item_panel(case, whole[case.id]) for case in cases if case.id in whole),
        warnings=(*_warnings(spec, canary, outputs), *measured.warnings),
        details={
            "target_skill": spec.target_skill,
            "set_version": spec.set_version or None,
            "iterations": spec.iterations,
            "smoke": spec.smoke,
            "gate_on": spec.gate_on,
            "canary": canary_json(canary),
            "tags": tags,
        },
    )
    if spec.lift and sound:
        bare = _whole_items(spec, [output for output in scored if output.trial.bare])
        lift = compare(replace(side, name="without the skill", groups=bare), side)
        report = with_comparison(report, lift)
    found += faults.doubtful_verdict(report.gates, (q for o in scored for q in o.trial.questions))
    return report, side


def _whole_items(spec: Spec, outputs: Sequence[ScoredTrial]) -> Groups:
    by_item: dict[str, list[ScoredTrial]] = defaultdict(list)
    for output in outputs:
        if not output.extractor_missed:
            by_item[output.trial.item.id].append(output)
    return {item: group for item, group in by_item.items() if len(group) == spec.iterations}


def _cases(spec: Spec, whole: Groups, trusted: bool) -> list[CaseResult]:
    thresholds = figures.thresholds_in_force(spec)
    status, why = ("error", "A job failed.") if trusted else ("skipped", "The canary did not pass.")
    ran = [
        figures.item_case(item, whole[item.id], thresholds)
        if item.id in whole
        else CaseResult(item.id, status, message=why)
        for item in spec.items
    ]
    return ran + [CaseResult(item, "skipped", message="Not reviewed.") for item in spec.skipped]


def _warnings(
    spec: Spec, canary: CanaryResult | None, outputs: Sequence[ScoredTrial]
) -> list[Notice]:
    warnings = [CANARY_OFF] if canary is None else unchecked_roles(canary)
    if unverified := sum(output.unverified for output in outputs):
        warnings.append(
            Notice(
                "unverified",
                f"{counted(unverified, 'fact')} stayed unverified, for want of a sound quote. "
                "The verdict must hold either way; the figures shown are the worse ones.",
            )
        )
    if drafts := [item.id for item in spec.items if not item.reviewed]:
        warnings.append(
            Notice(
                "unreviewed", f"These items are not reviewed, and may be wrong: {brief(drafts)}."
            )
        )
    if spec.skipped:
        warnings.append(
            Notice(
                "unreviewed",
                f"Left out, as not reviewed: {brief(spec.skipped)}. Run `golden review`, "
                "or give --allow-unreviewed.",
            )
        )
    if spec.shard:
        warnings.append(
            Notice(
                "part", f"This is shard {spec.shard}. The whole run's verdict comes from `merge`."
            )
        )
    elif spec.is_part and not spec.smoke:
        total = len(spec.hashes["items"])
        warnings.append(Notice("part", f"Only {len(spec.items)} of the set's {total} items ran."))
    return warnings


def _usage(recording: Recording, questions: Sequence[Question]) -> dict[str, Any]:
    """Of the calls for these questions; the ledger may also hold an earlier skill's or set's."""
    spec = recording.spec
    keys = {q.key for q in questions if spec.answerer(q.slot.role).backend != SUPPLIED}
    return usage_of([call for call in recording.ledger.calls if call.key in keys], spec.prices)


def models_by_side(questions: Sequence[Question]) -> dict[str, list[str]]:
    return {
        "target": faults.models_of(q for q in questions if q.slot.role == TARGET),
        "judge": faults.models_of(q for q in questions if q.slot.role != TARGET),
    }


def _with_provenance(
    report: Report, spec: Spec, questions: Sequence[Question], models: Mapping[str, list[str]]
) -> Report:
    notes = {note for question in questions if question.call for note in question.call.notes}
    warnings = [*report.warnings, *notices("host", sorted(notes))]
    if len(models["target"]) > 1:
        warnings.append(
            Notice(
                "mixed_models",
                f"The outputs come from several models: {', '.join(models['target'])}. "
                "Pin one with --model.",
            )
        )
    main_role = "judge" if spec.kind == CANARY else "target"
    return replace(
        report,
        warnings=tuple(warnings),
        hashes=spec.hashes,
        model_id=spec.model_id or next(reversed(models[main_role]), None),
        details={
            **report.details,
            "backends": {"target": spec.target.backend, "judge": spec.judge.backend},
            "models": models,
            "replay": spec.replay,
        },
    )
