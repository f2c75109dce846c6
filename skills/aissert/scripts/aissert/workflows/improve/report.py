"""Turns an `improve` run's exchanges into its report."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from ...core.diffs import unified
from ...core.metric import LOWER, MetricSpec
from ...core.report import CaseResult, Diff, Gate, Metric, Notice, Report, Table, notices
from ...grading import faults
from ...grading.differences import delta, differences, measures, p_gain, sign
from ...grading.metrics import ALPHA
from ...report.gates import apply, undecided
from ...report.numbers import counted, figure, p_value, signed
from ...runs.exchange import Exchange, models_by_side
from ...runs.plan import Scored
from ...runs.usage import model_calls, usage_of
from ...suites.canary.marks import CanaryResult, failed_canary, score_canary
from ...suites.canary.report import CANARY_OFF
from .cases import Samples
from .loop import FINAL, ORIGINAL, Goal, History, improve, pairs_of
from .stored import KIND, Settings, StoredLab
from .subjects import GoldenSubject

_UNDECIDED = "Whether there is a gain depends on unverified facts or denied tools. Run again."
_WHAT_ELSE = "Read why each edit was dropped. Then raise --rounds, or add items with `golden grow`."


def canary_of(settings: Settings, exchanges: Sequence[Exchange]) -> CanaryResult | None:
    spec = settings.subject.spec if isinstance(settings.subject, GoldenSubject) else None
    return score_canary(spec.canary, spec.votes, exchanges) if spec and spec.canary else None


def score(settings: Settings, exchanges: Sequence[Exchange]) -> Scored:
    goal, lab = settings.goal, StoredLab(settings.subject, exchanges)
    canary = canary_of(settings, exchanges)
    history = improve(goal, lab) if not canary or canary.passed else History(goal.files)
    found = [*(failed_canary(canary) if canary else ()), *faults.changed_judge(exchanges)]
    errors = [*(fault.message for fault in found), *lab.errors]
    if not (history.is_over or errors):
        errors.append("The run is unfinished.")
    metrics, gate = sealed_figures(goal, history.sealed)
    again = [*faults.to_repeat(found), *lab.to_repeat]
    if undecided([gate]):
        errors.append(_UNDECIDED)
        again += faults.doubted([*lab.by_variant[ORIGINAL], *lab.by_variant[FINAL]])
    has_gain = gate.passed and not errors
    patch, sealed = unified(goal.files, history.files), goal.named(sealed=True)
    conclusion = [""] if errors else list(_conclusion(goal, history, metrics, gate))
    report = Report(
        kind=KIND,
        subject=f"{settings.skill}, {counted(len(history.rounds), 'edit')} tried",
        lead=conclusion[0],
        next_step="Read the patch, and give --apply to keep it." if has_gain else _WHAT_ELSE,
        notes=() if errors else (*conclusion[1:], history.ending),
        metrics=metrics,
        gates=(gate,),
        cases=tuple(_cases(goal, history.sealed)),
        tables=(_rounds(history),),
        diffs=(*([Diff("The patch", patch)] if has_gain else []), *_edits(history)),
        errors=tuple(errors),
        warnings=tuple(dict.fromkeys((*_warnings(settings, history, metrics), *lab.warnings))),
        usage=usage_of(model_calls(exchanges), settings.subject.spec.prices),
        details={
            "target_skill": settings.skill,
            "rate": goal.rate.name,
            "sealed": sealed,
            "opened": bool(history.sealed),
            "rounds": [
                {**asdict(past.proposal), "kept": past.is_kept, "why": past.why}
                for past in history.rounds
            ],
            "patch": patch if has_gain else None,
            **_costs(goal, history),
            "models": models_by_side(exchanges),
        },
    )
    return Scored(report, to_repeat=again)


def sealed_figures(goal: Goal, sealed: Sequence[Samples]) -> tuple[dict[str, Metric], Gate]:
    """The goal's rate is tested alone, since it alone decides."""
    name, chance = goal.rate.name, None
    metrics = {f"{name}_delta": Metric(None)}
    if pairs := pairs_of(sealed[0], sealed[1]) if sealed else []:
        for specs in ([goal.rate], goal.others):
            known = [spec for spec in specs if any(measures(spec.name, pair) for pair in pairs)]
            metrics |= {f"{n}_delta": d.metric for n, d in differences(pairs, known).items()}
    if metrics[f"{name}_delta"].value is not None:
        chance = p_gain(goal.rate, pairs)
    spec = MetricSpec(f"{name}_p_gain", LOWER, default=ALPHA)
    return metrics, apply({name: spec}, {}, {name: chance})[0]


def _conclusion(
    goal: Goal, history: History, metrics: dict[str, Metric], gate: Gate
) -> Iterator[str]:
    if not history.sealed or gate.value is None:
        cause = "they gave no figure" if history.sealed else "no edit was kept, so they stay sealed"
        yield f"No gain was shown on the sealed items: {cause}. The skill is unchanged."
        return
    name, details = goal.rate.name, metrics[f"{goal.rate.name}_delta"].details
    low, high = map(signed, details["on_these_items"])
    change = (
        f"{name} went from {figure(details['a'])} to {figure(details['b'])} on these "
        f"{counted(len(history.sealed[0]), 'item')}, which the editor never saw (a change of "
        f"{low} to {high}; p = {p_value(float(gate.value))})"
    )
    yield f"A gain was shown: {change}." if gate.passed else f"No gain was shown: {change}."
    costs = _costs(goal, history)
    words = {"characters": "characters long", "tokens": "tokens a trial", "cost_usd": "USD a trial"}
    yield "; ".join(
        f"{before:,.{places}f} to {after:,.{places}f} {words[key]}"
        for key, (before, after) in costs.items()
        if None not in (before, after)
        for places in [4 if key == "cost_usd" else 0]
    ).join(("The skill went from ", "."))


def _costs(goal: Goal, history: History) -> dict[str, list[Any]]:
    """Of the original and of the final version."""

    def mean(samples: Samples, key: str) -> float | None:
        values = [sample.spent.get(key) for group in samples.values() for sample in group]
        return None if None in values else statistics.fmean(value or 0 for value in values)

    return {
        "characters": [sum(map(len, files.values())) for files in (goal.files, history.files)],
        **{k: [mean(s, k) for s in history.sealed] or [None, None] for k in ("tokens", "cost_usd")},
    }


def _cases(goal: Goal, sealed: Sequence[Samples]) -> Iterator[CaseResult]:
    for name in goal.named(sealed=True):
        pair = (sealed[0][name], sealed[1][name]) if sealed else None
        if pair and measures(goal.rate.name, pair):
            change = delta(goal.rate, pair)
            status = "fail" if sign(goal.rate) * change < 0 else "pass"
            yield CaseResult(name, status, {f"{goal.rate.name}_delta": change})
        else:
            yield CaseResult(name, "skipped", message="No figure." if pair else "Still sealed.")


def _rounds(history: History) -> Table:
    rows = tuple(
        (str(number), "kept" if past.is_kept else "dropped", past.why, past.proposal.reason)
        for number, past in enumerate(history.rounds, 1)
    )
    return Table("Rounds", ("round", "edit", "because", "the editor's reason"), rows)


def _edits(history: History) -> Iterator[Diff]:
    for number, past in enumerate(history.rounds, 1):
        asked = "".join(f"-{edit.find}\n+{edit.replace}\n" for edit in past.proposal.edits)
        title = f"Round {number}, {'kept' if past.is_kept else 'dropped'}"
        yield Diff(title, unified(past.before, past.after) or asked, is_detail=True)


def _warnings(settings: Settings, history: History, metrics: dict[str, Metric]) -> Iterator[Notice]:
    if isinstance(settings.subject, GoldenSubject) and settings.subject.spec.is_unchecked:
        yield CANARY_OFF
    yield from notices("improve", settings.warnings)
    for spec in settings.goal.others:
        metric = metrics.get(f"{spec.name}_delta")
        if metric and metric.details["p_loss"] <= ALPHA:
            yield Notice("loss", f"On the sealed items, {spec.name} got worse. Read the patch.")
