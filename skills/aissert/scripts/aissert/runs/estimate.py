"""What a run would cost, before any call."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.report import Report, Table
from ..core.request import TARGET, Request, Usage
from ..report.numbers import counted
from .exchange import Exchange
from .usage import Prices, cost_of

_CHARACTERS_PER_TOKEN = 4
_USUAL_MESSAGE = 600  # characters
_CAVEAT = (
    "No model was called. Tokens are rough: four characters each, with no retries, no thinking, "
    "and nothing for a host's own prompt and tools, which add over 10,000 to each target's call."
)


@dataclass(frozen=True)
class Guess:
    """One call that is still to be made, and the characters that it would send and receive."""

    role: str
    sent: float
    received: float
    shared_key: str = ""  # of a request that one run asks for all
    is_optional: bool = False  # a conversation may end before it


@dataclass(frozen=True)
class Estimate:
    """`scope` ends the sentence "an estimate of 12 calls". `details` are keys of the results."""

    calls: Sequence[Guess]
    scope: str = ""
    hashes: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)


def size_of(request: Request) -> int:
    """The characters that it sends."""
    return len(request.system) + len(request.prompt) + len(json.dumps(request.schema or ""))


def of_sessions(exchanges: Iterable[Exchange], are_free: bool = False) -> Estimate:
    """For scenarios and trigger queries. A scripted model's sessions `are_free`."""
    sessions = [exchange for exchange in exchanges if exchange.slot.role == TARGET]
    left = [] if are_free else [session for session in sessions if not session.answered]
    calls = [Guess(TARGET, size_of(session.request), _USUAL_MESSAGE) for session in left]
    scope = (
        f"to a model: the files are sound, and the run holds {counted(len(sessions), 'session')}"
    )
    return Estimate(calls, scope, details={"sessions": len(sessions)})


def report_of(estimate: Estimate, prices: Prices | None) -> Report:
    by_role: dict[str, list[Guess]] = defaultdict(list)
    for call in estimate.calls:
        by_role[call.role].append(call)
    rows = tuple(
        (role, *(f"{number:,}" for number in (len(calls), *_tokens(calls))))
        for role, calls in by_role.items()
    )
    count, total = len(estimate.calls), Usage(*_tokens(estimate.calls))
    least = sum(not call.is_optional for call in estimate.calls)
    size = f"{least:,} to {counted(count, 'call')}" if least < count else counted(count, "call")
    return Report(
        kind="dry-run",
        subject=f"an estimate of {size} {estimate.scope}".strip(),
        notes=(_CAVEAT,),
        tables=(Table("Estimate", ("role", "calls", "tokens in", "tokens out"), rows),),
        hashes=estimate.hashes,
        usage={
            "calls": count,
            "min_calls": least,
            **vars(total),
            "cost_usd": cost_of(total, prices),
            "estimated": True,
        },
        details=estimate.details,
    )


def _tokens(calls: Sequence[Guess]) -> tuple[int, int]:
    return (
        sum(round(call.sent / _CHARACTERS_PER_TOKEN) for call in calls),
        sum(round(call.received / _CHARACTERS_PER_TOKEN) for call in calls),
    )
