"""A request with what came of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from ..core.evidence import Evidence, SessionOutcome
from ..core.request import ORACLE, TARGET, Request, Slot, Usage

T = TypeVar("T")

ACCEPTED = "accepted"  # the request's answer
REJECTED = "rejected"  # one of its attempts is spent, and it will be asked again
BUSY = "busy"  # the service turned the call away, which costs no attempt
FAILED = "failed"  # its last attempt
LOST = "lost"  # a later turn, whose conversation is gone
SPLIT = "split"  # its reply was cut off, so it is asked in halves instead


@dataclass(frozen=True)
class Call:
    """One attempt. `text` is the reply as it came, or None if none did.

    A call that was taken over from another run has that call's `identity` as its `origin`.
    Where a secret was hidden, `checked` has each check's outcome from before, by the check's hash.
    """

    slot: Slot
    key: str
    status: str
    text: str | None
    problem: str | None
    model: str | None
    usage: Usage
    seconds: float | None
    at: float
    notes: tuple[str, ...] = ()
    evidence: Evidence | None = None
    origin: str = ""
    checked: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    request: Request | None = field(default=None, compare=False)

    @property
    def identity(self) -> str:
        """The same in every run that holds this call."""
        return self.origin or f"{self.key}@{self.at}"


@dataclass(frozen=True)
class Exchange:
    """`call` ended it, and `attempts` are all the calls made for it. `source` is their file."""

    request: Request
    call: Call | None = None
    attempts: Sequence[Call] = ()
    source: Path = Path()
    _readings: dict[object, Any] = field(default_factory=dict, compare=False, init=False)

    @property
    def slot(self) -> Slot:
        return self.request.slot

    @property
    def key(self) -> str:
        return self.request.key

    @property
    def payload(self) -> Mapping[str, Any]:
        return self.request.payload

    @property
    def answered(self) -> bool:
        return self.call is not None and self.call.status == ACCEPTED

    @property
    def was_split(self) -> bool:
        return self.call is not None and self.call.status == SPLIT

    @property
    def was_lost(self) -> bool:
        return self.call is not None and self.call.status == LOST

    @property
    def settled(self) -> bool:
        """Whether it needs no further call of its own."""
        return self.answered or self.was_split

    @property
    def retried(self) -> list[Call]:
        """The calls before its last one, since it was last asked afresh. The latest is first."""
        return list(takewhile(lambda call: call.status in (REJECTED, BUSY), self.attempts[-2::-1]))

    @property
    def refused(self) -> list[str]:
        """The replies of those calls, which were sent back."""
        return [call.text for call in self.retried if call.text]

    @property
    def failed(self) -> bool:
        return self.call is not None and self.call.status in (FAILED, LOST)

    @property
    def text(self) -> str:
        return (self.call.text or "") if self.call and self.answered else ""

    @property
    def evidence(self) -> Evidence | None:
        return self.call.evidence if self.call and self.answered else None

    @property
    def outcome(self) -> SessionOutcome:
        """Of a scenario's or a trigger query's session that was answered."""
        assert self.evidence and self.evidence.outcome
        return self.evidence.outcome

    @property
    def is_judging(self) -> bool:
        return self.slot.role not in (TARGET, ORACLE)

    def read(self, reader: Callable[[Exchange], T]) -> T:
        """What `reader` makes of it, worked out once."""
        if reader not in self._readings:
            self._readings[reader] = reader(self)
        reading: T = self._readings[reader]
        return reading


Ask = Callable[[Request], Exchange]  # looks a request up, and makes no call


def models_of(exchanges: Iterable[Exchange]) -> list[str]:
    """The models known to have answered, the one that answered last at the end."""
    calls = sorted((e.call for e in exchanges if e.call and e.answered), key=lambda call: -call.at)
    return list(dict.fromkeys(call.model for call in calls if call.model))[::-1]


def models_by_side(exchanges: Sequence[Exchange]) -> dict[str, list[str]]:
    return {
        "target": models_of(e for e in exchanges if e.slot.role == TARGET),
        "judge": models_of(e for e in exchanges if e.is_judging),
    }
