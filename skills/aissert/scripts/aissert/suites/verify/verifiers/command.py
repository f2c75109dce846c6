"""`command` asks the user's own program: the request on stdin, the result on stdout."""

from __future__ import annotations

from pathlib import Path

from ....core.errors import AissertError
from ....core.files import to_json
from ....core.process import Children
from ....core.report import about_input
from ....core.secrets import excerpt
from ....formats.fields import Diagnostics, Fields
from ....formats.jsonfile import parse_json
from ....formats.text import decode
from ..probes import RATES, STATIC, STATUSES, Observation, ProbeLabel, ProbeResult
from ..scripts.chain import MAX_OUTPUT
from .interface import Verification, VerifyRequest

_WHERE = "--command's output"


def own_command(command: str, folder: Path, request: VerifyRequest) -> Verification:
    skills = [
        {"name": p.name, "path": str(p.folder), "files": list(map(p.relative, p.files))}
        for p in request.packages
    ]
    asked = to_json({"skills": skills, "requirement": request.requirement, "spec": request.spec})
    done = Children().run(command, asked, request.timeout, folder, max_output=MAX_OUTPUT)
    if done.timed_out:
        raise AissertError(f"--command: timed out after {request.timeout:g} s. Raise --timeout.")
    if done.overflowed:
        raise AissertError(f"{_WHERE}: is over {MAX_OUTPUT >> 20} MB. Print only the result.")
    if done.code:
        raise AissertError(
            f"--command: exited with {done.code} ({excerpt(done.complaint) or 'no message'}). "
            "It should exit with 0 whenever it prints a result, even a failing one."
        )
    fields = Fields(parse_json(decode(done.stdout, _WHERE), _WHERE), _WHERE, Diagnostics())
    skill = ", ".join(package.name for package in request.packages)
    static = tuple(_checked(entry, skill, STATIC) for entry in fields.objects(STATIC))
    cases = tuple(_checked(entry, skill, "cases") for entry in fields.objects("cases"))
    metrics = fields.object("metrics", True)
    rates = {name: metrics.ratio(name) for name in RATES}
    metrics.warn_of_unknown_keys()
    fields.warn_of_unknown_keys()
    fields.diagnostics.raise_errors()
    return Verification(static, cases, rates, warnings=about_input(fields.diagnostics.warnings))


def _checked(fields: Fields, skill: str, group: str) -> ProbeResult:
    label = ProbeLabel(
        fields.text("id", True), fields.text("skill") or skill, group, fields.text("expected")
    )
    return ProbeResult(
        label, Observation(fields.choice("status", STATUSES, True), fields.text("seen"))
    )
