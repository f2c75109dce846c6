"""`verification-template` reads the last report of agent-skill-verification-template."""

from __future__ import annotations

from pathlib import Path

from ....core.errors import AissertError
from ....core.files import shown
from ....core.report import about_input
from ....formats.fields import Diagnostics, Fields
from ....formats.jsonfile import read_json
from ..probes import PASS_RATE, RATES, Observation, ProbeLabel, ProbeResult
from .interface import Verification, VerifyRequest

DEFAULT_CHECKOUT = Path("..", "agent-skill-verification-template")
_REPORT = Path("reports", "latest", "summary.json")
_KEYS = dict(zip(RATES, ("passRate", "schemaValidRate", "unsupportedClaimRate", "toolErrorRate")))
_STATUSES = {"PASSED": "pass", "FAILED": "fail"}


def verification_template(checkout: Path, request: VerifyRequest) -> Verification:
    if not checkout.is_dir():
        raise AissertError(
            f"{shown(checkout)}: no checkout of the verification template is there. "
            "Clone it, or give --verification-template-path."
        )
    file = checkout / _REPORT
    if not file.is_file():
        raise AissertError(
            f"{shown(file)}: the checkout has no report yet. Run the template's evaluation first."
        )
    fields = Fields(read_json(file), shown(file), Diagnostics())
    metrics, skill = fields.object("metrics", True), fields.object("skill").text("name")
    rates = {rate: metrics.ratio(key, rate == PASS_RATE) for rate, key in _KEYS.items()}
    cases = tuple(_case(entry, skill) for entry in fields.objects("perCase", True))
    made = fields.text("generatedAt") or "an unknown time"
    fields.diagnostics.raise_errors()
    note = f"Read from {shown(file)}, made at {made}. Nothing was run."
    names = [package.name for package in request.packages]
    stranger = f'The report is on "{skill}", not on {", ".join(names)}.'
    warnings = about_input([stranger]) if skill and skill not in names else ()
    return Verification((), cases, rates, notes=(note,), warnings=warnings)


def _case(fields: Fields, skill: str) -> ProbeResult:
    label = ProbeLabel(fields.text("id", True), skill, "cases", fields.text("name"))
    status = _STATUSES.get(fields.choice("result", list(_STATUSES), True), "error")
    passed, runs = fields.integer("passed", 0), fields.integer("runs", 0)
    detail = "" if None in (passed, runs) else f"{passed} of {runs} runs passed"
    return ProbeResult(label, Observation(status, detail))
