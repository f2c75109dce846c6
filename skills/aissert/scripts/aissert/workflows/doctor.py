"""Checks this machine's set-up. It calls no real model, so it is free."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from ..core.attempt import AttemptFailed
from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.outcome import Outcome
from ..core.process import Children
from ..core.report import CaseResult, Report, Table
from ..core.secrets import excerpt
from ..grading.metrics import DOCTOR
from ..grading.prompts import judge_systems
from ..hosts.auto import NO_MODEL
from ..hosts.base import AgentHost, HostSettings, agent_adapter
from ..hosts.table import names_with, service_of
from ..report import terminal
from ..report.gates import apply, exactly
from ..report.summary import headline

_VERSION_SECONDS = 60.0


@dataclass(frozen=True)
class DoctorOptions:
    """`doctor` has no options of its own."""


@dataclass(frozen=True)
class _SetupCheck:
    """`way_to` names the host whose model can be reached if this check passes."""

    name: str
    status: str
    detail: str
    way_to: str = ""


def doctor(options: DoctorOptions, caller: Caller) -> Outcome:
    checks = [
        _SetupCheck("python", "pass", platform.python_version()),
        _attempt("prompts", lambda: f"{len(judge_systems())} found"),
        *(check for name in names_with("agent") for check in _agent_checks(name)),
        *map(_api_check, names_with("has_url")),
    ]
    ways = [check.way_to for check in checks if check.way_to and check.status == "pass"]
    checks.append(_SetupCheck("a model", "pass" if ways else "fail", ", ".join(ways) or NO_MODEL))
    failed = sum(check.status == "fail" for check in checks)
    figures = {"ways_to_a_model": exactly(len(ways)), "failed_checks": exactly(failed)}
    rows = tuple((check.name, check.status, check.detail) for check in checks)
    report = Report(
        kind="doctor",
        subject="this machine's set-up",
        gates=tuple(apply(DOCTOR, {}, figures)),
        cases=tuple(CaseResult(c.name, c.status, {"detail": c.detail}) for c in checks),
    )
    table = terminal.table(Table("", ("check", "status", "detail"), rows))
    return Outcome(report, text="\n".join((headline(report), *table, "")))


def _attempt(name: str, check: Callable[[], str]) -> _SetupCheck:
    try:
        return _SetupCheck(name, "pass", check())
    except (AissertError, AttemptFailed, OSError) as fault:
        return _SetupCheck(name, "fail", str(fault))


def _agent_checks(name: str) -> Iterator[_SetupCheck]:
    adapter = agent_adapter(name)
    program, variable = adapter.find_program(), adapter.program_variable
    if program:
        with closing(adapter(HostSettings(name))) as host:
            yield _attempt(name, lambda: _version(program))
            yield replace(_attempt(f"{name} login", host.describe_login), way_to=name)
            yield _attempt(f"{name} isolation", lambda: _isolation(host))
    elif given := os.environ.get(variable):
        detail = f"{variable} is {given}, which is no program. Mend or unset it."
        yield _SetupCheck(name, "fail", detail)
    else:
        yield _SetupCheck(name, "skipped", f"not installed; set {variable} if it is elsewhere")


def _api_check(name: str) -> _SetupCheck:
    service = service_of(name)
    if given := service.variables_set():
        return _SetupCheck(f"{name} key", "pass", f"{' and '.join(given)} set; not tried", name)
    return _SetupCheck(f"{name} key", "skipped", f"no {service.key_variable}")


def _isolation(host: AgentHost) -> str:
    if found := host.weaknesses():
        mend = f"Update aissert and {host.settings.name}, or judge elsewhere with --judge-backend."
        raise AissertError(" ".join((*found, mend)))
    return "judges get no tools and no memory"


def _version(program: str) -> str:
    done = Children().run([program, "--version"], "", _VERSION_SECONDS)
    if done.code:
        raise AissertError(f"{program} does not start: {excerpt(done.complaint)} Install it again.")
    return f"{done.stdout.decode('utf-8', 'replace').strip()} at {program}"
