"""Findings that an author has looked at, and accepts for a stated reason."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ...checks.values import listed
from ...formats.fields import Fields
from .probes import Observation, Waived

_WAIVABLE = ("fail", "gap")


@dataclass(frozen=True)
class Waiver:
    """`check` is an id or a glob. With `match`, only findings with that text are waived."""

    place: str
    check: str
    match: str
    reason: str

    def is_for(self, check: str) -> bool:
        return check == self.check or fnmatchcase(check, self.check)

    def fits(self, finding: str) -> bool:
        return self.match.replace("\\", "/") in finding.replace("\\", "/")


def parse_waivers(fields: Fields) -> Iterator[Waiver]:
    for number, entry in enumerate(fields.objects("waive")):
        check, match, reason = entry.text("check", True), entry.text("match"), entry.text("reason")
        if not reason.strip():
            entry.fail("reason", "is missing. Say why this finding is acceptable.")
        entry.warn_of_unknown_keys()
        yield Waiver(f"{fields.file}: waive[{number}]", check, match, reason.strip())


def waive(seen: Observation, waivers: Sequence[Waiver]) -> tuple[Observation, set[Waiver]]:
    """What is left of a check's findings and warnings, and the waivers that took some.

    A check with no verdict cannot be waived.
    """
    faults = (seen.faults or (seen.detail,)) if seen.status in _WAIVABLE else ()
    takers = {text: [w for w in waivers if w.fits(text)] for text in (*faults, *seen.warnings)}
    waived = tuple(Waived(text, fit[0].reason) for text, fit in takers.items() if fit)
    if not waived:
        return seen, set()
    left = tuple(text for text in faults if not takers[text])
    if left != faults:
        seen = replace(seen, status=seen.status if left else "pass", detail=listed(left))
    warnings = tuple(text for text in seen.warnings if not takers[text])
    used = {waiver for fit in takers.values() for waiver in fit}
    return replace(seen, faults=left, warnings=warnings, waived=waived), used
