"""What a run would cost, before any call."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.report import Report, Table
from ..core.request import TARGET, Request, Usage
from ..report.numbers import counted
from .exchange import Exchange
from .usage import Prices, cost_of

CHARACTERS_PER_TOKEN = 4
_USUAL_MESSAGE = 600  # characters
LONG_OUTPUT = 16_000  # characters: the upper end, where no run shows an output's size
_CAVEAT = (
    "No model was called. Tokens are rough: four characters each, with no retries, no thinking, "
    "and nothing for a host's own prompt and tools, which add over 10,000 to each target's call."
)
_MEASURED = (
    "The size of the skill's outputs is taken from earlier runs, and so are its tokens, where the "
    "backend reported them."
)
_UNKNOWN = (
    "No earlier run shows how long the skill's outputs are. The range runs from outputs that say "
    f"little more than is asked to ones of {LONG_OUTPUT // CHARACTERS_PER_TOKEN:,} tokens. For a "
    "closer figure, run `smoke`, and give its folder as --reuse."
)


@dataclass(frozen=True)
class Guess:
    """One call that is still to be made, and the characters that it would send and receive.

    If that rests on an output of unknown size, `at_most` are the calls that a long one would make
    of it. One that `is_measured` has its size from an earlier run.
    """

    role: str
    sent: float
    received: float
    shared_key: str = ""  # of a request that one run asks for all
    is_optional: bool = False  # a conversation may end before it
    at_most: tuple[Guess, ...] | None = None
    is_measured: bool = False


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
    """`usage` is for short outputs and the longest conversations, and its "range" for any."""
    calls = estimate.calls
    least = [call for call in calls if not call.is_optional]
    most = [c for call in calls for c in ((call,) if call.at_most is None else call.at_most)]
    usual, low, high = (_usage(some, prices) for some in (calls, least, most))
    rows = tuple(
        (role, *_spans(*([c for c in some if c.role == role] for some in (least, most))))
        for role in dict.fromkeys(call.role for call in (*least, *most))
    )
    notes = {_MEASURED: any(call.is_measured for call in calls), _UNKNOWN: usual != high}
    lower = f"{len(least):,} to " if len(least) < len(most) else ""
    return Report(
        kind="dry-run",
        subject=f"an estimate of {lower}{counted(len(most), 'call')} {estimate.scope}".strip(),
        notes=(_CAVEAT, *(note for note, applies in notes.items() if applies)),
        tables=(Table("Estimate", ("role", "calls", "tokens in", "tokens out"), rows),),
        hashes=estimate.hashes,
        usage={
            **usual,
            "min_calls": len(least),
            "estimated": True,
            "range": {key: [low[key], high[key]] for key in low},
        },
        details=estimate.details,
    )


def _usage(calls: Sequence[Guess], prices: Prices | None) -> dict[str, Any]:
    total = Usage(*_tokens(calls))
    return {"calls": len(calls), **vars(total), "cost_usd": cost_of(total, prices)}


def _spans(least: Sequence[Guess], most: Sequence[Guess]) -> list[str]:
    ends = zip((len(least), *_tokens(least)), (len(most), *_tokens(most)))
    return [f"{low:,}" if low == high else f"{low:,} to {high:,}" for low, high in ends]


def _tokens(calls: Sequence[Guess]) -> tuple[int, int]:
    return (
        sum(round(call.sent / CHARACTERS_PER_TOKEN) for call in calls),
        sum(round(call.received / CHARACTERS_PER_TOKEN) for call in calls),
    )
