"""A report's first words: what happened, and what to do next."""

from __future__ import annotations

import re

from ..core.errors import GOES_ON
from ..core.report import Gate, Report
from .gates import verdict
from .numbers import counted, distinct, gate_figures
from .words import named

COMMAND = re.compile(r"(?<!\S)`(aissert [^`]+)`(?!`)")  # which a page shows as code
_MOST_GATES, _MOST_CASES = 3, 5
_NO_VERDICT = (
    "There is no verdict: the run itself went wrong, which says nothing about the skill. Mend the "
    "error that is shown, and run it again."
)
_NO_VERDICT_OF_SUITES = (
    "There is no verdict: a suite has an error or a stale recording, which says nothing about its "
    "skill. Do what the errors say, and run it again."
)
_STOPPED_EARLY = (
    "There is no verdict yet: the run stopped early, and every reply so far is saved. Run it again "
    "in the same folder to go on."
)
_NEXT_STEPS = {
    "eval": "Mend the skill where the findings point, and run `aissert eval` again.",
    "canary": "These judges cannot be trusted. Run it again with another --judge-model.",
    "trigger": "Reword the skill's description, by hand or with `aissert improve SKILL_FOLDER "
    "--description`, and run the same `aissert trigger` command again.",
    "scenario": "Mend the skill, its hooks or the scenario, and run the same `aissert scenario` "
    "command again. Add --case ID to play only one.",
    "verify": "Mend each finding, and run the same `aissert verify` command again.",
    "doctor": "Mend what failed, and run `aissert doctor` again.",
}


def lead(report: Report) -> list[str]:
    """Nothing for what has no gate, such as an estimate, unless it has its own words."""
    outcome = verdict(report)
    if outcome == "waiting" or not (report.gates or report.lead):
        return []
    if outcome == "error" and any(GOES_ON in error for error in report.errors):
        return [_STOPPED_EARLY]
    if outcome == "error":
        return [_NO_VERDICT_OF_SUITES if report.kind == "ci" else _NO_VERDICT]
    if report.lead:
        return [report.lead, *([f"Next: {report.next_step}"] if report.next_step else [])]
    if outcome == "pass":
        return [_passed(report) + _skips(report)]
    step = report.next_step or _NEXT_STEPS.get(report.kind, "")
    return [_failed(report) + _skips(report), *([f"Next: {step}"] if step else [])]


def _passed(report: Report) -> str:
    if report.kind == "compare":
        return "No loss is larger than noise, so the change can stay."
    found = sum(len(findings.rows) for findings in report.findings if not findings.is_gain)
    rest = (
        f"It still has {counted(found, 'finding')} to look at."
        if found
        else "There is nothing to mend."
    )
    return f"Every gate holds. {rest}"


def _skips(report: Report) -> str:
    skipped = sum(case.status == "skipped" for case in report.cases)
    if report.kind != "scenario" or not skipped:
        return ""
    return f" The verdict leaves out {counted(skipped, 'skipped scenario')}."


def missed_gates(report: Report) -> str:
    """A clause that can follow "because"."""
    gates = [gate for gate in report.gates if not gate.passed]
    parts = [_missed(gate, report) for gate in gates[:_MOST_GATES]]
    parts += (
        [f"and for {counted(len(gates) - _MOST_GATES, 'more gate')}, below"]
        if gates[_MOST_GATES:]
        else []
    )
    return "; ".join(parts)


def _failed(report: Report) -> str:
    cases = [case.id for case in report.cases if case.status in ("fail", "gap")]
    more = f" and {len(cases) - _MOST_CASES} more" if cases[_MOST_CASES:] else ""
    where = f" It went wrong in {', '.join(cases[:_MOST_CASES])}{more}." if cases else ""
    return f"It fails because {missed_gates(report)}.{where}"


def _missed(gate: Gate, report: Report) -> str:
    rate = gate.name.removesuffix("_p_loss")
    if rate != gate.name:
        change = report.metrics.get(f"{rate}_delta")
        ends = distinct(*(change.details[side] for side in "ab")) if change else []
        moved = f"went from {' to '.join(ends)}" if ends else "got worse"
        return f"{named(rate, report.kind)} {moved}, which is more than noise"
    value, threshold = gate_figures(gate)
    if gate.value is None:
        return f"{named(gate.name, report.kind)} could not be measured"
    metric = report.metrics.get(gate.name)
    verb = "is" if not metric or metric.value in (None, gate.value) else "has a bound of"
    sides = ("above", "below") if gate.is_strict else ("at least", "at most")
    needed = f"{sides[gate.is_ceiling]} {threshold}"
    return f"{named(gate.name, report.kind)} {verb} {value}, and must be {needed}"
