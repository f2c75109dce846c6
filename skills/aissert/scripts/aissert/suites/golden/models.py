"""Several models side by side: one variant for each, under one judge."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import Any

from ...core.report import Chart, Point, Report, Table
from ...grading import faults
from ...grading.differences import differences, measures
from ...grading.metrics import ALPHA, RATES
from ...report.gates import verdict
from ...report.lead import missed_gates
from ...report.numbers import figure, signed
from ...report.results import metrics_json
from ...report.summary import verdict_word
from ...report.words import named
from ...runs.exchange import Exchange, models_by_side
from ...runs.usage import model_calls, usage_of
from ..cases.names import Names, slug
from .panels import side_by_side
from .score import ScoredRun, score
from .spec import EARLIER, WITHOUT_SKILL, Spec
from .versions import SPENT, spending, spent_cells


def with_models(spec: Spec, models: Sequence[str]) -> Spec:
    """The first is the run's own, for `compare` and `history`. The others' names go into paths."""
    if not models:
        return spec
    names = Names((WITHOUT_SKILL, "without", EARLIER))
    by_variant = {"": models[0], **{names.take(slug(m) or "model"): m for m in models[1:]}}
    return replace(spec, variants=tuple(by_variant), models=by_variant)


def score_models(spec: Spec, stored: Sequence[Exchange]) -> ScoredRun:
    """Each is scored as a run of its own would be, and the run passes if they all do."""
    runs = {spec.models[variant]: _alone(spec, variant, stored) for variant in spec.variants}
    (first, main), *others = runs.items()
    exchanges = list({e.key: e for run in runs.values() for e in run.exchanges}.values())
    changed = faults.changed_judge(exchanges)
    errors = [error for run in runs.values() for error in run.report.errors]
    errors = list(dict.fromkeys((*errors, *(fault.message for fault in changed))))
    reports = {model: run.report for model, run in runs.items()}
    rates = [name for name in RATES if name in spec.measured and not errors]
    spent = {} if errors else {model: _spending(run) for model, run in runs.items()}
    gaps = list(_gaps(runs, rates)) if rates else []
    report = replace(
        main.report,
        subject=f"{main.report.subject}, on {len(runs)} models",
        lead="" if errors else _lead(reports, gaps),
        next_step=_next_step(reports),
        notes=(*main.report.notes, f"Figures that name no model are those of {first}."),
        gates=(
            *main.report.gates,
            *(
                replace(gate, name=f"{model}: {gate.name}")
                for model, run in others
                for gate in run.report.gates
                if not gate.name.startswith("canary_")
            ),
        ),
        findings=tuple(
            replace(found, title=f"{model}: {found.title}")
            for model, report in reports.items()
            for found in report.findings
        ),
        tables=(
            _table(reports, rates, spent),
            _gap_table(gaps),
            *(replace(t, title=f"{m}: {t.title}") for m, r in reports.items() for t in r.tables),
        ),
        panels=side_by_side({model: report.panels for model, report in reports.items()}),
        charts=tuple(_charts(reports, rates, spent)),
        errors=tuple(errors),
        warnings=tuple(dict.fromkeys(w for report in reports.values() for w in report.warnings)),
        usage=usage_of(model_calls(exchanges), spec.prices),
        details={
            **main.report.details,
            "models": models_by_side(exchanges),
            "variants": [
                {"name": m, "verdict": verdict(r), "metrics": metrics_json(r), "usage": r.usage}
                for m, r in reports.items()
            ],
            "differences": gaps,
        },
    )
    return replace(
        main,
        spec=spec,
        exchanges=exchanges,
        report=report,
        outputs={path: text for run in runs.values() for path, text in run.outputs.items()},
        to_repeat=[*faults.to_repeat(changed), *(e for r in runs.values() for e in r.to_repeat)],
        unanswered=sum(run.unanswered for run in runs.values()),
        variants={} if errors else main.variants,
    )


def _alone(spec: Spec, variant: str, stored: Sequence[Exchange]) -> ScoredRun:
    own = [e for e in stored if e.slot.variant == variant or not e.slot.iteration]
    return score(replace(spec, variants=(variant,), target=spec.model_of(variant), models={}), own)


def _gaps(runs: Mapping[str, ScoredRun], rates: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Every pair is tested in both directions, so they share the risk of one false alarm."""
    alpha = ALPHA / (len(runs) * (len(runs) - 1))
    for one, other in combinations(runs, 2):
        a, b = (next(iter(runs[model].variants.values())) for model in (one, other))
        pairs = [(a[item], b[item]) for item in a]
        specs = [RATES[name] for name in rates if any(measures(name, pair) for pair in pairs)]
        lost, gained = differences(pairs, specs), differences([(y, x) for x, y in pairs], specs)
        for name, change in lost.items():
            chances = {one: change.p_loss.high, other: gained[name].p_loss.high}
            better = next((model for model in chances if chances[model] <= alpha), None)
            yield {
                "a": one,
                "b": other,
                "rate": name,
                "delta": change.metric.value,
                "better": better,
            }


def _lead(reports: Mapping[str, Report], gaps: Sequence[Mapping[str, Any]]) -> str:
    outcomes = ". ".join(
        f"{model} passes" if verdict(r) == "pass" else f"{model} fails because {missed_gates(r)}"
        for model, r in reports.items()
    )
    wins: dict[tuple[str, str], list[str]] = {}
    for gap in (gap for gap in gaps if gap["better"]):
        worse = gap["a" if gap["better"] == gap["b"] else "b"]
        wins.setdefault((gap["better"], worse), []).append(gap["rate"])
    real = [
        f"{better} beats {worse} by more than noise on {' and '.join(rates)}."
        for (better, worse), rates in wins.items()
    ]
    noise = "No difference between them is larger than noise, so cost and time can decide."
    return f"{outcomes}. {' '.join(real) or noise}"


def _next_step(reports: Mapping[str, Report]) -> str:
    passing = [model for model, report in reports.items() if verdict(report) == "pass"]
    if len(passing) == len(reports):
        return ""
    mend = "the skill where the findings point, and run `aissert eval` again with --models."
    return f"Use {' or '.join(passing)}, or mend {mend}" if passing else f"Mend {mend}"


def _spending(run: ScoredRun) -> dict[str, Any]:
    groups = run.variants[run.spec.variants[0]].values()
    return spending([output.trial for group in groups for output in group], run.spec)


def _value(report: Report, rate: str) -> Fraction | float | None:
    return report.metrics[rate].value if rate in report.metrics else None


def _table(reports: Mapping[str, Report], rates: Sequence[str], spent: Mapping[str, Any]) -> Table:
    rows = tuple(
        (
            model,
            verdict_word(report).lower(),
            *(figure(_value(report, rate)) for rate in rates),
            *spent_cells(spent.get(model, {})),
        )
        for model, report in reports.items()
    )
    return Table("Models", ("model", "verdict", *rates, *SPENT.values()), rows)


def _gap_table(gaps: Sequence[Mapping[str, Any]]) -> Table:
    rows = tuple(
        (
            gap["rate"],
            f"real: {gap['better']} is better" if gap["better"] else "within the noise",
            f"{signed(gap['delta'])} from {gap['a']} to {gap['b']}",
        )
        for gap in gaps
        if gap["delta"]
    )
    return Table("Differences", ("rate", "is it real?", "change"), rows)


def _charts(
    reports: Mapping[str, Report], rates: Sequence[str], spent: Mapping[str, Any]
) -> Iterator[Chart]:
    """Of the rate on which they differ most. Tokens stand in for a cost that is not known."""

    def spread(rate: str) -> float:
        values = [float(_value(report, rate) or 0) for report in reports.values()]
        return max(values) - min(values)

    known = [name for name in rates if None not in (_value(r, name) for r in reports.values())]
    keys = [k for k in SPENT if None not in (side[k] for side in spent.values())]
    if not known:
        return
    rate = max(known, key=spread)
    for key in (key for key in keys if key != "tokens" or "cost_usd" not in keys):
        marks = tuple(
            Point(spent[model][key], float(_value(report, rate) or 0), model, label=model)
            for model, report in reports.items()
        )
        side = "Lower" if RATES[rate].is_ceiling else "Higher"
        caption = f"{named(rate)}. {side} and further left is better."
        title = f"Quality against {'time' if key == 'p50_seconds' else 'cost'}"
        yield Chart(title, caption, SPENT[key], rate, (), marks, x_is_share=False)
