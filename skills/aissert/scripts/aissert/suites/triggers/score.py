"""Turns a trigger run's sessions into a report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...core.evidence import TURN_LIMIT
from ...core.report import CaseResult, Finding, Findings, Metric, Notice, Report, Table, about_input
from ...core.secrets import excerpt
from ...grading.faults import Fault, faults_of, to_repeat
from ...grading.metrics import TRIGGER
from ...grading.replies import brief
from ...report.gates import Range, apply, undecided
from ...report.numbers import counted
from ...runs.exchange import Exchange, models_by_side
from ...runs.plan import Scored
from ...runs.recording import Recording
from ...runs.usage import model_calls, usage_of
from ...stats.intervals import Cluster, interval
from .queries import Query
from .spec import CONTROL, KIND, TriggerSpec

_MORE_TURNS = 'To watch for longer, raise "max_turns".'
_UNDESCRIBED = Notice(
    "undescribed",
    "Codex did not show the model the skill's description, so these figures test its name alone. "
    "That is Codex's default; --show-descriptions changes it.",
)


@dataclass(frozen=True)
class _Tally:
    """`rivals` counts the trials in which each other skill was picked.

    The trials in `cut` met the turn limit with no pick, so they might yet have fired.
    """

    query: Query
    trials: Sequence[Exchange]
    fired: int
    rivals: Counter[str]
    cut: Sequence[Exchange]

    def settled(self, kindly: bool) -> _Tally:
        """With the trials that were cut counted for the skill, or against it."""
        would_fire = kindly == self.query.should_trigger
        return replace(self, fired=self.fired + len(self.cut)) if would_fire else self

    @property
    def wrong(self) -> int:
        return len(self.trials) - self.fired if self.query.should_trigger else self.fired

    @property
    def summary(self) -> str:
        others = "".join(f"; {name} fired in {n}" for name, n in self.rivals.most_common())
        cut = f"; {len(self.cut)} met the turn limit" if self.cut else ""
        return f"fired in {self.fired} of {len(self.trials)}{cut}{others}"


def fired(session: Exchange, spec: TriggerSpec) -> bool:
    return session.answered and spec.skill in session.outcome.picked


def score(spec: TriggerSpec, recording: Recording) -> Scored:
    sessions: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in recording.exchanges:
        sessions[exchange.slot.case].append(exchange)
    controls = sessions[CONTROL]
    trusted = fired(controls[-1], spec)
    exchanges = recording.exchanges if trusted else controls
    found = faults_of(exchanges)
    if controls[-1].answered and not trusted:
        found.append(Fault(_failed_control(controls), controls))
    tallies = {
        query.id: _tally(spec, query, sessions[query.id])
        for query in spec.queries
        if trusted and all(trial.answered for trial in sessions[query.id])
    }
    # Figures over some of the queries would let a case leave the denominator.
    counting = [] if found else list(tallies.values())
    metrics, best = (_metrics([t.settled(kindly) for t in counting]) for kindly in (False, True))
    figures = {name: _range(metrics[name], best[name]) for name in TRIGGER}
    gates = apply(TRIGGER, spec.thresholds, figures)
    cut = [trial for tally in tallies.values() for trial in tally.cut]
    if cut and undecided(gates):
        found.append(Fault(f"The verdict depends on {_cut_short(cut)}. {_MORE_TURNS}", cut))
        metrics, gates = _metrics([]), apply(TRIGGER, spec.thresholds, dict.fromkeys(TRIGGER))
    answered, models = [q for q in exchanges if q.answered], models_by_side(exchanges)
    described = {asked.outcome.described for asked in answered} - {None}
    iterations, rivals = spec.iterations, sum((t.rivals for t in tallies.values()), Counter())
    size = f"{len(spec.queries)} {'queries' if spec.queries[1:] else 'query'}"
    report = Report(
        kind=KIND,
        subject=f"{spec.skill}, {size} x {counted(iterations, 'iteration')} on {spec.host}",
        metrics=metrics,
        gates=tuple(gates),
        cases=tuple(_case(q, tallies.get(q.id), sessions[q.id], trusted) for q in spec.queries),
        findings=tuple(_findings(list(tallies.values()))),
        tables=(_rival_table(list(tallies.values()), rivals),),
        errors=tuple(fault.message for fault in found),
        warnings=(
            *about_input(spec.warnings),
            *([_UNDESCRIBED] if False in described else []),
            *_turn_limit([] if found else cut),
        ),
        hashes={
            "skill": spec.sources.get("skill"),
            "queries": spec.hash,
        },
        usage=usage_of(model_calls(exchanges), spec.prices),
        model_id=spec.model_id or next(reversed(models["target"]), None),
        details={
            "target_skill": spec.skill,
            "backend": spec.host,
            "iterations": iterations,
            "control_fired": trusted,
            "descriptions_shown": all(described) if described else None,
            "rivals": dict(rivals.most_common()),
            "models": models,
        },
    )
    return Scored(report, to_repeat=to_repeat(found))


def _failed_control(controls: Sequence[Exchange]) -> str:
    last = controls[-1]
    return (
        f"The control did not fire in {len(controls)} tries, so no query was run: told "
        f'"{last.payload["input"]}", the model said "{excerpt(last.text)}". Check the skill with '
        "`aissert verify`, and that its header or agents/openai.yaml lets a model invoke it; or "
        "give another --control."
    )


def _tally(spec: TriggerSpec, query: Query, trials: Sequence[Exchange]) -> _Tally:
    picks = Counter(label for trial in trials for label in dict.fromkeys(trial.outcome.picked))
    cut = [t for t in trials if t.outcome.ending == TURN_LIMIT and not fired(t, spec)]
    return _Tally(query, trials, picks.pop(spec.skill, 0), picks, cut)


def _range(worst: Metric, best: Metric) -> Range | None:
    """An end with nothing to measure, as precision has without a pick, is taken for 0."""
    if worst.value is None and best.value is None:
        return None
    return Range(*sorted(Fraction(end.value or 0) for end in (worst, best)))


def _metrics(tallies: Sequence[_Tally]) -> dict[str, Metric]:
    """A query is one observation, however often it is repeated."""
    wanted, unwanted = (
        [(t.fired, len(t.trials)) for t in tallies if t.query.should_trigger == label]
        for label in (True, False)
    )
    picks = [(t.fired if t.query.should_trigger else 0, t.fired) for t in tallies if t.fired]
    return {
        "precision": _rate(picks, "picks were wanted"),
        "recall": _rate(wanted, "trials that should fire did"),
        "false_trigger_rate": _rate(unwanted, "trials that should not fire did"),
    }


def _rate(counts: Sequence[tuple[int, int]], unit: str) -> Metric:
    if not counts:
        return Metric(None)
    some, every = map(sum, zip(*counts))
    ends = interval([Cluster(part / whole, 1, whole) for part, whole in counts])
    return Metric(Fraction(some, every), *ends, {"unit": f"{some} of {every} {unit}"})


def _case(
    query: Query, tally: _Tally | None, trials: Sequence[Exchange], trusted: bool
) -> CaseResult:
    """A query passes if most of its trials went the right way."""
    details = {"query": query.text, "should_trigger": query.should_trigger}
    if not trusted:
        return CaseResult(query.id, "skipped", details, "The control did not fire.")
    if tally is None:
        problems = (trial.call.problem for trial in trials if trial.call and trial.failed)
        return CaseResult(query.id, "error", details, next(problems, None) or "Not run.")
    details |= {
        "fired": tally.fired,
        "trigger_rate": Fraction(tally.fired, len(trials)),
        "rivals": dict(tally.rivals),
        "iterations": [
            {"picked": t.outcome.picked, "tool_calls": [c.summary() for c in t.evidence.tool_calls]}
            for t in trials
            if t.evidence
        ],
    }
    passed, could_pass = (tally.settled(k).wrong * 2 < len(trials) for k in (False, True))
    status = "pass" if passed else "error" if could_pass else "fail"
    return CaseResult(query.id, status, details, "" if passed else tally.summary)


def _findings(tallies: Sequence[_Tally]) -> Iterator[Findings]:
    for title, label in (("Should have fired", True), ("Should not have fired", False)):
        wrong = [
            t for t in tallies if t.settled(kindly=True).wrong and t.query.should_trigger == label
        ]
        wrong.sort(key=lambda tally: -tally.wrong)
        yield Findings(title, tuple(Finding(t.query.id, t.query.text, t.summary) for t in wrong))


def _rival_table(tallies: Sequence[_Tally], rivals: Counter[str]) -> Table:
    def trials(name: str, label: bool) -> str:
        return str(sum(t.rivals[name] for t in tallies if t.query.should_trigger == label))

    rows = tuple(
        (name, trials(name, True), trials(name, False)) for name, _ in rivals.most_common()
    )
    header = ("other skill", "where ours should fire", "where ours should not")
    return Table("Other skills that fired", header, rows)


def _cut_short(cut: Sequence[Exchange]) -> str:
    queries = brief(list(dict.fromkeys(trial.slot.case for trial in cut)))
    return f"{counted(len(cut), 'trial')} that met the turn limit with no pick ({queries})"


def _turn_limit(cut: Sequence[Exchange]) -> Iterator[Notice]:
    if cut:
        text = f"The figures count {_cut_short(cut)} against the skill. {_MORE_TURNS}"
        yield Notice("turn_limit", text)
