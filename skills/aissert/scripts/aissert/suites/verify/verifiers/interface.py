"""What every verifier takes and gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ....core.errors import AissertError
from ....core.report import Gate, Notice
from ..package import Package
from ..probes import CEILINGS, PASS_RATE, RATES, ProbeLabel, ProbeResult
from ..scripts.auto_mutate import MutationTally
from ..suite import VerifySuite


@dataclass(frozen=True)
class CheckFilter:
    """Which checks to run. An empty field selects everything."""

    skills: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    check: str = ""

    def has(self, label: ProbeLabel) -> bool:
        wishes = ((label.skill, self.skills), (label.group, self.groups))
        return self.check in ("", label.id) and all(not w or own in w for own, w in wishes)


@dataclass(frozen=True)
class VerifyRequest:
    """What a verifier is asked. `auto_mutants` is the most to derive from each output, or 0."""

    suite: VerifySuite
    selection: CheckFilter
    timeout: float
    requirement: str | None = None
    spec: str | None = None
    auto_mutants: int = 0
    seed: int = 0

    @property
    def packages(self) -> list[Package]:
        skills = self.selection.skills
        return [package for package in self.suite.packages if not skills or package.name in skills]

    def only_package(self, need: str) -> Package:
        if len(self.packages) != 1:
            names = ", ".join(package.name for package in self.packages) or "none"
            raise AissertError(f"{need} takes one skill, but has {names}. Pick one with --skill.")
        return self.packages[0]


@dataclass(frozen=True)
class Verification:
    """A verifier's result. A rate that it cannot measure is None, and `gates` are its own."""

    static: tuple[ProbeResult, ...]
    cases: tuple[ProbeResult, ...]
    rates: Mapping[str, Fraction | None]
    gates: tuple[Gate, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()
    tallies: tuple[MutationTally, ...] | None = None

    @property
    def checks(self) -> tuple[ProbeResult, ...]:
        return self.static + self.cases


Verifier = Callable[[VerifyRequest], Verification]


def share(flags: Sequence[bool]) -> Fraction | None:
    return Fraction(sum(flags), len(flags)) if flags else None


def rates_of(checks: Sequence[ProbeResult]) -> dict[str, Fraction | None]:
    """Each rate over its own checks. One that did not pass, for any reason, counts against."""
    return {
        rate: share(
            [
                (check.seen.status == "pass") != (rate in CEILINGS)
                for check in checks
                if rate in (PASS_RATE, check.label.rate)
            ]
        )
        for rate in RATES
    }


def validated(result: Verification, verifier: str) -> Verification:
    """Refuses a result that no gate should be trusted with."""
    ids = Counter(check.label.id for check in result.checks)
    faults = [f'gave two results for "{name}"' for name, count in ids.items() if count > 1]
    if not ids:
        faults.append("found nothing to check")
    for name in RATES:
        if (rate := result.rates[name]) is not None and not 0 <= rate <= 1:
            faults.append(f"gave {name} as {float(rate):g}, which is not from 0 to 1")
    failed = [case.label.id for case in result.cases if case.seen.status != "pass"]
    if failed and result.rates[PASS_RATE] == 1:
        faults.append(f'gave a {PASS_RATE} of 1, though "{failed[0]}" did not pass')
    if faults:
        mend = "Check its input, and any --only or --skill."
        raise AissertError(*(f"The {verifier} verifier {fault}. {mend}" for fault in faults))
    return result
