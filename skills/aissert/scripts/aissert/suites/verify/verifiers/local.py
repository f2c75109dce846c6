"""`local` runs the suite's own checks. `flaky` then fails some on purpose."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ....core.digest import digest
from ....core.report import Notice, notices
from ....report.numbers import counted
from ..package import names_apart
from ..probes import MUTATION_SCORE, MUTATIONS, STATIC, Observation, Probe, ProbeLabel, ProbeResult
from ..scripts.auto_mutate import MOST_MUTANTS, MutationTally, auto_mutate
from ..scripts.chain import Blocked, Chain
from ..scripts.mutants import GoodOutput
from ..scripts.plan import plan_case, run_id
from ..scripts.scratch import Scratch
from ..static.declared import Declared
from ..static.plan import CAPABILITY, plan_declared, plan_plugin, plan_skill
from ..suite import VerifySuite
from ..waivers import Waiver, waive
from .interface import CheckFilter, Verification, VerifyRequest, rates_of

_READ_ONLY = "A capability case reads the package and does not run it."
_FORCED_ONE_IN = 4


def new_chains(request: VerifyRequest) -> dict[str, Chain]:
    """For the suite, and for each of its skills' own, by what goes before their checks' ids."""
    names = names_apart([own.folder for own in request.suite.inner])
    suites = {"": request.suite, **{f"{names[own.folder]}:": own for own in request.suite.inner}}
    return {lead: Chain(suite, Scratch(suite), request.timeout) for lead, suite in suites.items()}


def plan(request: VerifyRequest, chains: Mapping[str, Chain]) -> Iterator[Probe]:
    suite = request.suite
    for root, name in names_apart(suite.plugins).items():
        yield from plan_plugin(root, name, suite.outputs)
    for package in suite.packages:
        yield from plan_skill(package, suite.declared.get(package.name, Declared()))
    for lead, chain in chains.items():
        own = _plan_inner(request, chain) if lead else ()
        names = _outer_names(chain.suite, suite)
        for probe in (*own, *(p for case in chain.suite.cases for p in plan_case(chain, case))):
            skill = names.get(probe.label.skill, probe.label.skill)
            yield replace(probe, label=replace(probe.label, id=lead + probe.label.id, skill=skill))


def _outer_names(inner: VerifySuite, outer: VerifySuite) -> dict[str, str]:
    """What the outer suite calls each skill and plugin of the inner one."""
    skills = {package.folder: package.name for package in outer.packages}
    plugins = names_apart(outer.plugins)
    return {
        **{p.name: skills[p.folder] for p in inner.packages if p.folder in skills},
        **{f"plugin:{p.name}": f"plugin:{plugins[p]}" for p in inner.plugins if p in plugins},
    }


def _waived(
    checks: Sequence[ProbeResult], request: VerifyRequest, chains: Mapping[str, Chain]
) -> tuple[list[ProbeResult], list[str]]:
    """The checks less what is waived, and a warning for each waiver that took nothing."""
    results, used, tried = list(checks), set[Waiver](), set[Waiver]()
    suites = {lead: chain.suite for lead, chain in chains.items() if chain.suite.waivers}
    names = {lead: _outer_names(suite, request.suite) for lead, suite in suites.items()}
    for index, check in enumerate(checks):
        waivers = [
            waiver
            for lead, suite in suites.items()
            if (own := _own_id(check.label, lead, names[lead]))
            for waiver in suite.waivers
            if waiver.is_for(own)
        ]
        seen, takers = waive(check.seen, waivers)
        results[index], used = replace(check, seen=seen), used | takers
        tried.update(waivers)
    is_whole = request.selection == CheckFilter()
    idle = [
        f'{w.place}: "{w.check}" '
        + ("has no such finding. Remove the waiver." if w in tried else "is no check. See --list.")
        for suite in suites.values()
        for w in suite.waivers
        if w not in used and is_whole
    ]
    return results, idle


def _own_id(label: ProbeLabel, lead: str, names: Mapping[str, str]) -> str:
    """The check's id when that suite is run alone, or "" if it is none of its checks."""
    for own, outer in names.items():
        if label.id.startswith(f"{outer}/{STATIC}/"):
            return own + label.id.removeprefix(outer)
    return label.id.removeprefix(lead) if label.id.startswith(lead) else ""


def _plan_inner(request: VerifyRequest, chain: Chain) -> Iterator[Probe]:
    """A skill's own demands, and the one gate of its own that passing every check does not meet."""
    suite = chain.suite
    for package in suite.packages:
        yield from plan_declared(package, suite.declared[package.name])
    if least := suite.gates.get(MUTATION_SCORE):
        expected = f"{MUTATION_SCORE} is at least {float(least):g}"
        label = ProbeLabel(MUTATION_SCORE, suite.folder.name, MUTATIONS, expected)
        yield Probe(label, partial(_catches_enough, request, chain, least))


def _catches_enough(request: VerifyRequest, chain: Chain, least: Fraction) -> Observation:
    request = replace(request, auto_mutants=request.auto_mutants or MOST_MUTANTS)
    tallies = list(_auto_mutate(request, "", chain, []))
    tried, caught = sum(t.tried for t in tallies), sum(t.caught for t in tallies)
    is_met = tried > 0 and Fraction(caught, tried) >= least
    return Observation("pass" if is_met else "gap", f"{caught} of {tried} derived mutations caught")


def local(request: VerifyRequest) -> Verification:
    chains = new_chains(request)
    probes = list(plan(request, chains))
    done = {p.label.id: p.run() for p in probes if request.selection.has(p.label)}
    warnings: list[str] = []
    tallies = None
    if request.auto_mutants:
        tallies = tuple(t for own in chains.items() for t in _auto_mutate(request, *own, warnings))
    # A run that a selected check needed is shown if it failed, whether selected or not.
    failed = {
        lead + run_id(run.case)
        for lead, chain in chains.items()
        for run in chain.runs.values()
        if run.flaw or run.fault
    }
    wanted = failed | set(done)
    checks = [done.get(p.label.id) or p.run() for p in probes if p.label.id in wanted]
    has_capability = any(f"/{STATIC}/{CAPABILITY}/" in name for name in done)
    notes = (_READ_ONLY,) if has_capability else ()
    checks, idle = _waived(checks, request, chains)
    remarks = (*notices("not_mutated", warnings), *notices("unused_waiver", idle))
    return replace(from_checks(checks), notes=notes, warnings=remarks, tallies=tallies)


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
    request: VerifyRequest, lead: str, chain: Chain, warnings: list[str]
) -> Iterator[MutationTally]:
    skills, names = request.selection.skills, _outer_names(chain.suite, request.suite)
    for case in chain.suite.cases:
        if skills and names.get(case.skill, case.skill) not in skills:
            continue
        for file in case.outputs or ("",):
            try:
                good = GoodOutput(chain, case, file)
            except Blocked as reason:
                warnings.append(
                    f"{lead}{' '.join(filter(None, (case.id, file)))} was not mutated: {reason}"
                )
            else:
                for tally in auto_mutate(good, request.auto_mutants, request.seed):
                    yield replace(tally, case=lead + tally.case)
