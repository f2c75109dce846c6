"""`local` runs the suite's own checks. `flaky` then fails some on purpose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....core.digest import digest
from ....core.report import Notice, notices
from ....report.numbers import counted
from ..probes import STATIC, Observation, Probe, ProbeResult
from ..scripts.auto_mutate import MutationTally, auto_mutate
from ..scripts.chain import Blocked, Chain
from ..scripts.mutants import GoodOutput
from ..scripts.plan import plan_case, run_id
from ..scripts.scratch import Scratch
from ..static.declared import Declared
from ..static.plan import CAPABILITY, plan_plugin, plan_skill
from .interface import Verification, VerifyRequest, rates_of

_READ_ONLY = "A capability case reads the package and does not run it."
_FORCED_ONE_IN = 4


def new_chain(request: VerifyRequest) -> Chain:
    return Chain(request.suite, Scratch(request.suite), request.timeout)


def plan(chain: Chain) -> Iterator[Probe]:
    suite = chain.suite
    for root in suite.plugins:
        yield from plan_plugin(root, suite.outputs)
    for package in suite.packages:
        yield from plan_skill(package, suite.declared.get(package.name, Declared()))
    for case in suite.cases:
        yield from plan_case(chain, case)


def local(request: VerifyRequest) -> Verification:
    chain = new_chain(request)
    probes = list(plan(chain))
    done = {p.label.id: p.run() for p in probes if request.selection.has(p.label)}
    warnings: list[str] = []
    tallies = tuple(_auto_mutate(request, chain, warnings)) if request.auto_mutants else None
    # A run that a selected check needed is shown if it failed, whether selected or not.
    failed = {run_id(run.case) for run in chain.runs.values() if run.flaw or run.fault}
    wanted = failed | set(done)
    checks = [done.get(p.label.id) or p.run() for p in probes if p.label.id in wanted]
    has_capability = any(f"/{STATIC}/{CAPABILITY}/" in name for name in done)
    notes = (_READ_ONLY,) if has_capability else ()
    return replace(
        from_checks(checks), notes=notes, warnings=notices("not_mutated", warnings), tallies=tallies
    )


def flaky(request: VerifyRequest) -> Verification:
    """Run the checks, then fail at least one. A hash of the id picks the same ones each time."""
    real = local(replace(request, selection=replace(request.selection, check="")))
    hashes = {check.label.id: int(digest(check.label.id), 16) for check in real.checks}
    picked = {name for name, number in hashes.items() if number % _FORCED_ONE_IN == 0}
    picked = picked or set(sorted(hashes, key=hashes.__getitem__)[:1])
    forced = Observation("fail", "forced to fail by the flaky verifier")
    result = from_checks(
        [replace(c, seen=forced) if c.label.id in picked else c for c in real.checks]
    )
    warning = (
        f"This is a rehearsal: the flaky verifier forced {counted(len(picked), 'check')} to fail. "
        "Use --verifier local for the real result."
    )
    return replace(
        result,
        notes=real.notes,
        warnings=(Notice("rehearsal", warning), *real.warnings),
        tallies=real.tallies,
    )


def from_checks(checks: Sequence[ProbeResult]) -> Verification:
    static = tuple(check for check in checks if check.label.group == STATIC)
    cases = tuple(check for check in checks if check.label.group != STATIC)
    return Verification(static, cases, rates_of(checks))


def _auto_mutate(
    request: VerifyRequest, chain: Chain, warnings: list[str]
) -> Iterator[MutationTally]:
    skills = request.selection.skills
    for case in (case for case in request.suite.cases if not skills or case.skill in skills):
        for file in case.outputs or ("",):
            try:
                good = GoodOutput(chain, case, file)
            except Blocked as reason:
                warnings.append(
                    f"{' '.join(filter(None, (case.id, file)))} was not mutated: {reason}"
                )
            else:
                yield from auto_mutate(good, request.auto_mutants, request.seed)
