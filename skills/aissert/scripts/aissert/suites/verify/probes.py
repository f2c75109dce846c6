"""A check that is planned, and what came of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ...checks.values import listed
from ...core.errors import AissertError

STATIC, INVARIANTS, NEGATIVES, MUTATIONS = "static", "invariants", "negatives", "mutations"
GROUPS = (STATIC, INVARIANTS, NEGATIVES, MUTATIONS)
STATUSES = ("pass", "fail", "gap", "error", "skipped")
PASS_RATE, SCHEMA_RATE = "pass_rate", "schema_valid_rate"
CLAIM_RATE, TOOL_RATE = "unsupported_claim_rate", "tool_error_rate"
RATES = (PASS_RATE, SCHEMA_RATE, CLAIM_RATE, TOOL_RATE)
CEILINGS = (CLAIM_RATE, TOOL_RATE)
MUTATION_SCORE = "mutation_score"
GATED_RATES = (*RATES, MUTATION_SCORE)


@dataclass(frozen=True)
class Waived:
    finding: str
    reason: str


@dataclass(frozen=True)
class Observation:
    """What a check found. `evidence` is for the replay file: the command, inputs and output.

    `faults` are all that `detail` sums up, for a check that can find several.
    """

    status: str
    detail: str = ""
    warnings: tuple[str, ...] = ()
    evidence: Mapping[str, object] = field(default_factory=dict)
    faults: tuple[str, ...] = ()
    waived: tuple[Waived, ...] = ()


def faults_seen(faults: Iterable[str], warnings: Iterable[str] = ()) -> Observation:
    found = tuple(faults)
    return Observation("fail" if found else "pass", listed(found), tuple(warnings), faults=found)


@dataclass(frozen=True)
class ProbeLabel:
    """What names a check. `rate` is the one rate, beside the pass rate, that it counts towards."""

    id: str
    skill: str
    group: str
    expected: str = ""
    rate: str = ""


@dataclass(frozen=True)
class ProbeResult:
    label: ProbeLabel
    seen: Observation


@dataclass(frozen=True)
class Probe:
    label: ProbeLabel
    look: Callable[[], Observation]

    def run(self) -> ProbeResult:
        try:
            return ProbeResult(self.label, self.look())
        except AissertError as error:
            return ProbeResult(self.label, Observation("error", " ".join(error.problems)))
