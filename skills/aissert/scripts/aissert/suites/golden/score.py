"""Turns a run's exchanges into a report. A pure function: the same run gives the same report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.report import CaseResult, Notice, Report, about_input, notices
from ...core.request import TARGET
from ...grading import faults
from ...grading.faults import Fault
from ...grading.metrics import CLAIM_RATES
from ...grading.readability import what_is_unreadable
from ...grading.scores import ScoredTrial, made_files, output_path, score_trial
from ...grading.trial import Trial, trials_in
from ...report.numbers import counted
from ...runs.exchange import Exchange, models_by_side
from ...runs.usage import model_calls, usage_of
from ..canary.marks import CanaryResult, failed_canary, score_canary
from ..canary.report import CANARY_OFF, canary_json, canary_report, disagreements
from . import figures, findings
from .compare import Side, compare, with_comparison
from .figures import Groups
from .gates import about_defaults
from .panels import item_panel
from .spec import CANARY, EARLIER, WITHOUT_SKILL, Spec
from .warnings import about_criteria, about_outputs, about_the_run

REPLAY = "This is a replay: a real model's recorded replies, scored again. No model was called."


@dataclass(frozen=True)
class ScoredRun:
    """`to_repeat` failed or caused an error.

    `variants` has each one's scored trials, and is empty unless the figures can be trusted.
    """

    spec: Spec
    exchanges: Sequence[Exchange]
    report: Report
    outputs: Mapping[str, str | bytes]
    to_repeat: Sequence[Exchange]
    unanswered: int
    canary: CanaryResult | None
    variants: Mapping[str, Groups]

    def side(self, name: str, variant: str = "") -> Side:
        judges = tuple(models_by_side(self.exchanges)["judge"])
        return Side(name, self.spec, self.variants.get(variant, {}), judges)


def score(spec: Spec, stored: Sequence[Exchange]) -> ScoredRun:
    canary = score_canary(spec.canary, spec.votes, stored) if spec.canary else None
    trials = trials_in(stored, spec.items)
    of_trials = [exchange for trial in trials for exchange in trial.exchanges]
    exchanges = [*(canary.exchanges if canary else ()), *of_trials]
    found = faults.failed_jobs(exchanges) + faults.changed_judge(exchanges)
    found += faults.unreadable_files(trials)
    variants: dict[str, Groups] = {}
    if spec.kind == CANARY and canary:
        found += faults.doubtful_verdict(canary.gates, exchanges)
        report = canary_report(canary, spec.mutation)
        report = replace(report, warnings=(*about_input(spec.warnings), *report.warnings))
    else:
        report, variants = _eval_report(spec, trials, canary, found)
    exchanges += (
        exchange for trial in trials for exchange in trial.abandoned
    )  # they were paid for
    unanswered = sum(e.call is None for e in of_trials) + (canary.unasked if canary else 0)
    if canary and canary.ended and not canary.passed:
        unanswered = 0
    found += faults.unfinished(unanswered)
    report = replace(report, errors=tuple(fault.message for fault in found))
    outputs: dict[str, str | bytes] = {}
    for trial in (trial for trial in trials if trial.has_run and trial.variant != EARLIER):
        outputs |= {output_path(trial): trial.output, **made_files(trial)}
    return ScoredRun(
        spec=spec,
        exchanges=exchanges,
        report=_with_provenance(report, spec, exchanges),
        outputs=outputs,
        to_repeat=[*faults.to_repeat(found), *faults.lost_workspaces(trials)],
        unanswered=unanswered,
        canary=canary,
        variants=variants,
    )


def _eval_report(
    spec: Spec, trials: Sequence[Trial], canary: CanaryResult | None, found: list[Fault]
) -> tuple[Report, dict[str, Groups]]:
    """Adds the faults that scoring shows to `found`."""
    trusted = canary is None or canary.passed
    ready = (
        trial for trial in trials if trusted and trial.complete and not what_is_unreadable(trial)
    )
    scored = [score_trial(trial, spec.graders) for trial in ready]
    found += faults.missed_extractions(scored) + (failed_canary(canary) if canary else [])
    unexamined = faults.unexamined_outputs(output.trial for output in scored)
    gates_claims = not set(CLAIM_RATES).isdisjoint(figures.thresholds_in_force(spec))
    found += unexamined if gates_claims else []
    outputs = [output for output in scored if output.trial.variant == spec.variants[0]]
    whole = _whole_items(spec, outputs)
    # Figures over some of the items would let a case leave the denominator.
    sound = len(scored) == len(trials) and len(whole) == len(spec.items) and not found
    variants = _by_variant(scored) if sound else {}
    groups = variants.get(spec.variants[0], {})
    # Judging an earlier run again is no cost of the skill, so no gate counts it.
    own = [e for trial in trials if trial.variant != EARLIER for e in trial.exchanges]
    paid = [*(canary.exchanges if canary else ()), *own, *(e for t in trials for e in t.abandoned)]
    usage = usage_of(model_calls(paid), spec.prices)
    measured = figures.run_figures(spec, groups, usage)
    cases = _cases(spec, whole, trusted)
    failed = [gate.name for gate in measured.gates if not gate.passed]
    tags, tag_table = figures.by_tag(groups)
    size = f"{counted(len(spec.items), 'item')} x {counted(spec.iterations, 'iteration')}"
    report = Report(
        kind="eval",
        subject=f"{spec.target_skill}, {size}{' (smoke)' if spec.smoke else ''}",
        notes=(
            *([REPLAY] if spec.replay else []),
            *([CANARY_OFF.text] if spec.is_unchecked else []),
            *about_defaults(spec.default_gates, figures.thresholds_in_force(spec)),
        ),
        metrics=measured.metrics,
        gates=(*measured.gates, *(canary.gates if canary else ())),
        cases=tuple(cases),
        findings=(
            *findings.of_outputs(outputs, spec.iterations, failed),
            disagreements(canary.marks if canary else ()),
        ),
        tables=(figures.item_table(cases), tag_table),
        panels=tuple(item_panel(case, whole[case.id]) for case in cases if case.id in whole),
        warnings=(
            *about_the_run(spec, canary),
            *about_outputs(outputs),
            *about_criteria(outputs, [o for o in scored if o.trial.variant == WITHOUT_SKILL]),
            *notices("unexamined", (fault.message for fault in unexamined if not gates_claims)),
            *measured.warnings,
        ),
        details={
            "target_skill": spec.target_skill,
            "set_version": spec.set_version or None,
            "iterations": spec.iterations,
            "smoke": spec.smoke,
            "gate_on": spec.gate_on,
            "canary": canary_json(canary) if canary or spec.is_unchecked else {"status": "unused"},
            "tags": tags,
        },
    )
    if WITHOUT_SKILL in variants:
        bare = Side("without the skill", spec, variants[WITHOUT_SKILL], ())
        report = with_comparison(report, compare(bare, Side("with the skill", spec, groups, ())))
    found += faults.doubtful_verdict(
        report.gates, own, (o for o in scored if o.trial.variant != EARLIER)
    )
    return report, variants


def _by_variant(scored: Sequence[ScoredTrial]) -> dict[str, Groups]:
    variants: dict[str, dict[str, list[ScoredTrial]]] = defaultdict(lambda: defaultdict(list))
    for output in scored:
        variants[output.trial.variant][output.trial.item.id].append(output)
    return {name: dict(groups) for name, groups in variants.items()}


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


def _with_provenance(report: Report, spec: Spec, exchanges: Sequence[Exchange]) -> Report:
    own = [e for e in exchanges if (e.slot.role, e.slot.variant) != (TARGET, EARLIER)]
    models = models_by_side(own)
    notes = {note for exchange in own if exchange.call for note in exchange.call.notes}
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
        usage=usage_of(model_calls(own), spec.prices),
        model_id=spec.model_id or next(reversed(models[main_role]), None),
        details={
            **report.details,
            "backends": {"target": spec.target.backend, "judge": spec.judge.backend},
            "models": models,
            "replay": spec.replay,
        },
    )
