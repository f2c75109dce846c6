"""What the engine asks of a backend, and the ways in which a call can end without a reply."""

from __future__ import annotations

from typing import Protocol

from .request import Reply, Request, Usage

MOST_REPLY = 16 * 2**20  # bytes, from an API or a command


class Backend(Protocol):
    """Called from several threads at once.

    `call` raises `AissertError` when no later call can succeed either (no login, no quota),
    which stops the run.
    """

    def call(self, request: Request, timeout: float) -> Reply: ...

    def close(self) -> None:
        """End the calls in flight and free what they use. May be called twice."""


class AttemptFailed(Exception):
    """This call gave nothing usable; another may. `wait` overrides the back-off, in seconds."""

    def __init__(self, cause: str, *, wait: float | None = None, usage: Usage | None = None):
        super().__init__(cause)
        self.wait = wait
        self.usage = usage or Usage()


def timed_out(seconds: float) -> AttemptFailed:
    return AttemptFailed(f"timed out after {seconds:g} s. Raise --timeout.")


def too_large(what: str, most: int) -> AttemptFailed:
    return AttemptFailed(
        f"{what} is over {most // 2**20} MB, the most that is read. Find what makes it so large."
    )


class Busy(AttemptFailed):
    """A rate limit or an overloaded service: the whole run slows, and the job is not at fault."""


class CutOff(AttemptFailed):
    """The reply reached the model's token limit. A judge may then be asked for less at a time."""


class Pending(Exception):
    """The reply will be handed in later, from outside this process."""


class WorkspaceLost(AttemptFailed):
    """An oracle has no workspace to run in, so its trial must be run again."""


class ConversationLost(AttemptFailed):
    """A later turn cannot be taken, or taken again, so its trial must start over."""
