"""`aissert.evaluate`, `check` and `compare`. The command line is a client of these."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Union

from .checks import time_limit
from .core.caller import Caller
from .core.errors import AissertError, explain
from .core.outcome import Outcome
from .core.secrets import hide
from .report import results, terminal
from .report.gates import verdict
from .workflows.keywords import options_from

StrPath = Union[str, "os.PathLike[str]"]
Number = Union[float, Fraction]


@dataclass(frozen=True)
class MetricValue:
    """`low` and `high` bound a 95% interval. What is unknown is None."""

    value: float | None
    low: float | None
    high: float | None


class Result:
    """What a run, a check or a comparison found."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    @property
    def verdict(self) -> str:
        """One of "pass", "fail", "error" and "waiting"."""
        return verdict(self._outcome.report)

    @property
    def metrics(self) -> Mapping[str, MetricValue]:
        return {
            name: MetricValue(None if m.value is None else float(m.value), m.low, m.high)
            for name, m in self._outcome.report.metrics.items()
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        found: dict[str, Any] = json.loads(hide(results.of_outcome(self._outcome)))
        return found

    def assert_passed(self) -> None:
        """Raises an AssertionError that holds the findings, unless the verdict is "pass"."""
        __tracebackhide__ = True  # pytest then shows the caller's line
        if self.verdict != "pass":
            report = self._outcome.report
            errors = "".join(f"error: {error}\n" for error in report.errors)
            raise AssertionError(hide(f"{terminal.render(report)}{errors}".rstrip()))

    def __repr__(self) -> str:
        return f"<Result {self.verdict}: {self._outcome.report.subject}>"


def evaluate(
    golden_set: StrPath,
    *,
    smoke: bool = False,
    iterations: int | None = None,
    canary: StrPath | None = None,
    item: str | Iterable[str] = (),
    tag: str | Iterable[str] = (),
    allow_unreviewed: bool = False,
    against: StrPath | None = None,
    lift: bool = False,
    models: str | Iterable[str] = (),
    outputs: StrPath | None = None,
    reuse: StrPath | None = None,
    regrade: StrPath | None = None,
    shard: str | None = None,
    target_skill: str | None = None,
    target_skill_file: StrPath | None = None,
    min_precision: Number | None = None,
    min_recall: Number | None = None,
    min_supported_to_total_output_facts_ratio: Number | None = None,
    min_covered_to_total_reference_facts_ratio: Number | None = None,
    gate: Mapping[str, Number] | None = None,
    gate_on: str | None = None,
    backend: str = "auto",
    command: str | None = None,
    base_url: str | None = None,
    max_tokens: int | None = None,
    judge_backend: str | None = None,
    judge_base_url: str | None = None,
    model: str | None = None,
    judge_model: str | None = None,
    model_id: str | None = None,
    fallback: str | None = None,
    run_dir: StrPath | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    pause_after: float | None = None,
    max_calls: int | None = None,
    max_cost: Number | None = None,
    rpm: int | None = None,
    dry_run: bool = False,
    input_price: Number | None = None,
    output_price: Number | None = None,
    _caller: Caller | None = None,
) -> Result:
    """Run a skill on a golden set, as `aissert eval` does. The keywords are its options.

    Bad input raises `AissertError`. A fault during the run gives the verdict "error".
    """
    keywords = dict(locals())
    from .workflows import evaluate as workflow

    return _result(workflow.evaluate, workflow.EvalOptions, keywords, "golden_set")


def check(
    run: StrPath,
    *,
    golden_set: StrPath | None = None,
    against: StrPath | None = None,
    target_skill: str | None = None,
    target_skill_file: StrPath | None = None,
    min_precision: Number | None = None,
    min_recall: Number | None = None,
    min_supported_to_total_output_facts_ratio: Number | None = None,
    min_covered_to_total_reference_facts_ratio: Number | None = None,
    gate: Mapping[str, Number] | None = None,
    gate_on: str | None = None,
    timeout: float | None = None,
    input_price: Number | None = None,
    output_price: Number | None = None,
    _caller: Caller | None = None,
) -> Result:
    """Score a recorded run again, offline, as `aissert check` does."""
    keywords = dict(locals())
    from .workflows import check as workflow
    from .workflows.check.options import CheckOptions

    return _result(workflow.check, CheckOptions, keywords, "run")


def compare(
    a: StrPath, b: StrPath, *, run_dir: StrPath | None = None, _caller: Caller | None = None
) -> Result:
    """Say whether run `b` is worse than the earlier run `a`, as `aissert compare` does."""
    keywords = dict(locals())
    from .workflows import compare as workflow

    return _result(workflow.compare, workflow.CompareOptions, keywords, "a", "b")


def _result(
    workflow: Callable[[Any, Caller], Outcome],
    kind: type[Any],
    keywords: dict[str, Any],
    *needed: str,
) -> Result:
    """Only the command line gives a `_caller`. Any other hears nothing, and gets Ctrl-C back."""
    caller = keywords.pop("_caller")
    try:
        options = options_from(kind, keywords, needed)
        with time_limit.of_command(getattr(options, "timeout", None)):
            outcome = workflow(options, caller or Caller())
    except OSError as error:
        raise AissertError(explain(error)) from error
    if outcome.interrupted and not caller:
        raise KeyboardInterrupt
    return Result(outcome)
