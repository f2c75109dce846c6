"""`doctor`. It calls no real model, so it is free."""

from __future__ import annotations

import argparse
import os
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.homes import codex_home
from ..core.outcome import Outcome
from ..core.process import Children, Finished
from ..core.report import CaseResult, Report, Table
from ..core.request import Request
from ..core.secrets import excerpt
from ..grading.metrics import DOCTOR
from ..grading.prompts import judging_prompts
from ..hosts.api.dialects import DIALECTS
from ..hosts.claude import install as claude
from ..hosts.claude import rehearsal
from ..hosts.codex import homes as codex
from ..hosts.codex.config import read_config
from ..hosts.codex.workers import CodexBackend
from ..report import terminal
from ..report.gates import apply, exactly
from ..report.summary import headline
from . import options
from .choose import NO_MODEL, PROBE


@dataclass(frozen=True)
class _Check:
    name: str
    status: str
    detail: str


def configure(parser: options.Parser) -> None:
    """It has no options of its own."""


def run(args: argparse.Namespace) -> Outcome:
    checks = [_Check("python", "pass", platform.python_version()), _attempt("prompts", _prompts)]
    checks += [*_claude(), *_codex(), *_apis()]
    ways = [
        c.name.split()[0]
        for c in checks
        if c.status == "pass" and c.name.endswith(("login", "key"))
    ]
    checks.append(_Check("a model", "pass" if ways else "fail", ", ".join(ways) or NO_MODEL))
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


def _attempt(name: str, check: Callable[[], str]) -> _Check:
    try:
        return _Check(name, "pass", check())
    except (AissertError, AttemptFailed, OSError) as fault:
        return _Check(name, "fail", str(fault))


def _prompts() -> str:
    return f"{len(judging_prompts())} found"


def _not_found(host: str, variable: str) -> _Check:
    if given := os.environ.get(variable):
        return _Check(
            host, "fail", f"{variable} is {given}, which is no program. Mend or unset it."
        )
    return _Check(host, "skipped", f"not installed; set {variable} if it is elsewhere")


def _claude() -> Iterator[_Check]:
    program = claude.find_program()
    if program is None:
        yield _not_found("claude", "AISSERT_CLAUDE")
        return

    def login() -> str:
        if _ask([program, "auth", "status"], claude.find_install().env).code:
            raise AissertError("not logged in. Run `claude auth login`, or set ANTHROPIC_API_KEY.")
        return "logged in"

    yield _attempt("claude", lambda: _version(program))
    yield _attempt("claude login", login)
    yield _isolation("claude", lambda job: rehearsal.weaknesses(program, job))


def _codex() -> Iterator[_Check]:
    program = codex.find_program()
    if program is None:
        yield _not_found("codex", "AISSERT_CODEX")
        return

    def login() -> str:
        config = read_config(codex_home())
        provider = config.values.get("model_provider", "openai")
        variable = config.values.get(f"model_providers.{provider}.env_key")
        if variable and not os.environ.get(variable):
            raise AissertError(f"the provider {provider} needs {variable}. Set it.")
        if provider != "openai" or os.environ.get("CODEX_API_KEY"):
            return f"uses the provider {provider}"
        if _ask([program, "login", "status"], os.environ).code:
            raise AissertError("not logged in. Run `codex login`.")
        return "logged in"

    def weaknesses(job: Request) -> Sequence[str]:
        with closing(CodexBackend(None)) as backend:
            return backend.weaknesses(job)

    yield _attempt("codex", lambda: _version(program))
    yield _attempt("codex login", login)
    yield _isolation("codex", weaknesses)


def _apis() -> Iterator[_Check]:
    for name, dialect in DIALECTS.items():
        given = [v for v in (dialect.key_variable, dialect.url_variable) if os.environ.get(v)]
        detail = f"{' and '.join(given)} set; not tried" if given else f"no {dialect.key_variable}"
        yield _Check(f"{name} key", "pass" if given else "skipped", detail)


def _isolation(host: str, weaknesses: Callable[[Request], Sequence[str]]) -> _Check:
    def check() -> str:
        if found := weaknesses(PROBE):
            mend = f"Update aissert and {host}, or judge elsewhere with --judge-backend."
            raise AissertError(" ".join((*found, mend)))
        return "judges get no tools and no memory"

    return _attempt(f"{host} isolation", check)


def _version(program: str) -> str:
    done = _ask([program, "--version"], os.environ)
    if done.code:
        raise AissertError(f"{program} does not start: {excerpt(done.complaint)} Install it again.")
    return f"{done.stdout.decode('utf-8', 'replace').strip()} at {program}"


def _ask(command: Sequence[str], env: Mapping[str, str]) -> Finished:
    return Children().run(command, "", 60, env=env)
