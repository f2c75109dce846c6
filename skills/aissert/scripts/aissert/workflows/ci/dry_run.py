"""What the suites that would run would cost together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import collecting
from ...core.report import CaseResult, Report, Table
from ...core.watchdog import scratch_folder
from ...report.numbers import counted
from ...runs import runner
from ...runs.estimate import Estimate, Guess, report_of
from ...runs.pool import Pool
from .sources import base_run, planned
from .steps import LIVE, SKIP, Repository, Step
from .suites import Suite
from .summary import once_each


def estimate(steps: Sequence[Step], repository: Repository) -> Report:
    """A canary line counts for the first suite that needs it. Calls nothing, and leaves no file."""
    cases, errors, calls = [], [], list[Guess]()
    shared = set[str]()
    for step in steps:
        name, problems, usage = step.suite.entry.name, list(step.problems), {}
        if suite := step.renewal or (step.suite if step.action == LIVE else None):
            with collecting(problems), scratch_folder() as scratch:
                own = [c for c in _calls(suite, repository, scratch) if c.shared_key not in shared]
                shared |= {call.shared_key for call in own if call.shared_key}
                calls += own
                usage = dict(report_of(Estimate(own), suite.options.prices).usage)
        status = "error" if problems else "skipped" if step.action == SKIP else "pass"
        cases.append(CaseResult(name, status, {"usage": usage}, step.why))
        errors += [(name, problem) for problem in problems]
    paid = [(case.id, case.details["usage"]) for case in cases if case.details["usage"]]
    ran = sum(case.status == "pass" for case in cases)
    total = report_of(Estimate(calls, f"for {ran} of {counted(len(steps), 'suite')}"), None)
    rows = tuple(
        (name, *(f"{usage[key]:,}" for key in ("calls", "input_tokens", "output_tokens")))
        for name, usage in sorted(paid, key=lambda pair: -pair[1]["calls"])
    )
    warnings = [(s.suite.entry.name, warning) for s in steps for warning in s.warnings]
    return replace(
        total,
        cases=tuple(cases),
        tables=(
            *total.tables,
            Table("Suites", ("suite", "calls", "tokens in", "tokens out"), rows),
        ),
        usage=_with_costs(total.usage, [usage for _, usage in paid if usage["calls"]]),
        errors=once_each(errors),
        warnings=tuple(replace(w, text=f"{name}: {w.text}") for name, w in warnings),
    )


def _with_costs(total: Mapping[str, Any], each: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Each suite may have prices of its own."""
    if any(usage["cost_usd"] is None for usage in each):
        return dict(total)
    ends = [round(sum(usage["range"]["cost_usd"][end] for usage in each), 9) for end in (0, 1)]
    cost = round(sum(usage["cost_usd"] for usage in each), 9)
    return {**total, "cost_usd": cost, "range": {**total["range"], "cost_usd": ends}}


def _calls(suite: Suite, repository: Repository, scratch: Path) -> Sequence[Guess]:
    folder = suite.options.run_dir or (repository.options.run_dir or scratch) / suite.entry.folder
    run = planned(suite, repository, folder, base_run(suite, repository, scratch, []))
    return runner.estimate(run, Pool(run.options.limits)).calls
