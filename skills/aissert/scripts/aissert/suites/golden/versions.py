"""How two versions differ apart from their scores: in text, in model and in cost."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core.diffs import unified
from ...core.report import Diff, Table
from ...grading.trial import Trial
from ...report.numbers import figure
from ...runs.exchange import models_of
from ...runs.usage import model_calls, usage_of
from ..skill_texts import files_in
from .spec import Spec

SPENT = {"cost_usd": "USD a trial", "tokens": "tokens a trial", "p50_seconds": "median seconds"}


def spending(trials: Sequence[Trial], spec: Spec) -> dict[str, Any]:
    """The skill's own models, and what one trial takes. The judges are left out."""
    turns = [turn for trial in trials for turn in trial.turns]
    used = usage_of(model_calls(turns), spec.prices)["target"]
    each = {k: None if used[k] is None else used[k] / len(trials) for k in ("cost_usd", "tokens")}
    named = [spec.target.model] if spec.target.model else []
    return {"models": models_of(turns) or named, **each, "p50_seconds": used["p50_seconds"]}


def spent_cells(spent: Mapping[str, Any]) -> list[str]:
    return [figure(spent.get(key), places) for key, places in zip(SPENT, (4, 0, 1))]


def about_models(spent: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    old, new = (", ".join(side["models"]) for side in spent)
    if old and new and old != new:
        yield f"The model changed too, from {old} to {new}."


def cost_table(names: Sequence[str], spent: Sequence[Mapping[str, Any]]) -> Table:
    rows = tuple(
        (name, ", ".join(side["models"]) or "n/a", *spent_cells(side))
        for name, side in zip(names, spent)
    )
    is_known = any(cell not in ("n/a", "0.0") for row in rows for cell in row[1:])
    return Table("Model and cost", ("run", "model", *SPENT.values()), rows if is_known else ())


def skill_diff(before: Trial, after: Trial) -> Iterator[Diff]:
    """Of SKILL.md and its references, which a trial's request holds."""
    old, new = (files_in(trial.target.request.system) for trial in (before, after))
    if old and new and (text := unified(old, new)):
        yield Diff("What changed in the skill", text)
