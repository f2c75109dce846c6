"""Checks this machine's set-up, with one real call on each host that is logged in."""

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
from ..hosts.base import PROBE, AgentHost, HostSettings, agent_adapter
from ..hosts.checkup import SECONDS, try_shell, try_skill
from ..hosts.choose import choose
from ..hosts.options import ModelOptions
from ..hosts.table import names_with, service_of
from ..report import terminal
from ..report.gates import apply, exactly
from ..report.summary import headline

_VERSION_SECONDS = 60.0


@dataclass(frozen=True)
class DoctorOptions:
    """Each field is the option of `doctor` with the same name."""

    backend: str | None = None
    model: str | None = None
    base_url: str | None = None
    offline: bool = False


@dataclass(frozen=True)
class _SetupCheck:
    """`way_to` names the host whose model can be reached unless this check fails."""

    name: str
    status: str
    detail: str
    way_to: str = ""


def doctor(options: DoctorOptions, caller: Caller) -> Outcome:
    def chosen(capability: str) -> list[str]:
        return [name for name in names_with(capability) if options.backend in (None, name)]

    if options.base_url and options.backend not in names_with("has_url"):
        raise AissertError(f"--base-url needs --backend {' or '.join(names_with('has_url'))}.")
    checks = [
        _SetupCheck("python", "pass", platform.python_version()),
        _attempt("prompts", lambda: f"{len(judge_systems())} found"),
        *(check for name in chosen("agent") for check in _agent_checks(name, options, caller)),
        *(_api_check(name, options, caller) for name in chosen("has_url")),
    ]
    ways = [check.way_to for check in checks if check.way_to and check.status != "fail"]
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


def _agent_checks(name: str, options: DoctorOptions, caller: Caller) -> Iterator[_SetupCheck]:
    adapter = agent_adapter(name)
    program, variable = adapter.find_program(), adapter.program_variable
    if program:
        settings = HostSettings(name, options.model or "", folder=caller.folder.absolute())
        with closing(adapter(settings)) as host:
            yield _attempt(name, lambda: _version(program))
            yield (login := _attempt(f"{name} login", host.describe_login))
            yield _attempt(f"{name} isolation", lambda: _isolation(host))
            yield _shell_check(host)
            if options.offline or login.status == "fail":
                reason = "--offline" if options.offline else "no login"
                way_to = name if login.status == "pass" else ""
                yield _SetupCheck(f"{name} call", "skipped", f"not tried: {reason}", way_to)
            else:
                caller.say(f"Running a small skill once on {name}. --offline leaves that out.")
                yield replace(_attempt(f"{name} call", lambda: try_skill(host)), way_to=name)
    elif given := os.environ.get(variable):
        detail = f"{variable} is {given}, which is no program. Mend or unset it."
        yield _SetupCheck(name, "fail", detail)
    else:
        yield _SetupCheck(name, "skipped", f"not installed; set {variable} if it is elsewhere")


def _shell_check(host: AgentHost) -> _SetupCheck:
    check = _attempt(f"{host.settings.name} shell", lambda: try_shell(host))
    if check.status == "fail" and host.capabilities.tool_grants:
        detail = f'only sets with "Bash" in "tools" need it: {check.detail}'
        return replace(check, status="skipped", detail=detail)
    return check


def _api_check(name: str, options: DoctorOptions, caller: Caller) -> _SetupCheck:
    """An API is tried only when it is named, since it needs a model."""

    def ask() -> str:
        given = ModelOptions(name, base_url=options.base_url, model=options.model)
        with closing(choose(given, caller).target.open(caller.folder)) as host:
            return f"{host.complete(PROBE, SECONDS).model or options.model} answered"

    service = service_of(name)
    if options.backend and not options.offline:
        return replace(_attempt(f"{name} key", ask), way_to=name)
    if given := service.variables_set():
        detail = f"{' and '.join(given)} set; try it with --backend {name} --model NAME"
        return _SetupCheck(f"{name} key", "pass", detail, name)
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
