"""Bounds the time of a check, whose pattern or schema may take years on the wrong text.

Nothing can stop `re` in a thread, so a search that might be slow is made by a child process. One
child serves a whole command.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from ..core.errors import INTERRUPTED, NoAnswer
from . import searcher

if TYPE_CHECKING:
    from ..core.process import Child

MOST_SECONDS, SECONDS_PER_MB = 10, 5
_SECONDS_AFTER_A_SIGNAL = 0.5  # the checks of the replies so far still make a report
_LONGEST_NAP = 0.02


class _TimeLimit:
    """Of one command. `name` and `began` are those of the check that is running, if any."""

    def __init__(self, timeout: float | None) -> None:
        self.timeout, self.is_interrupted = timeout or float("inf"), False
        self.name, self.began, self.seconds = "", 0.0, 0.0
        self.hopeless: dict[tuple[str, str], NoAnswer] = {}
        self._child: Child | None = None
        self._stack = ExitStack()

    def keep(self) -> None:
        taken = time.monotonic() - self.began
        if self.is_interrupted and taken > _SECONDS_AFTER_A_SIGNAL:
            raise NoAnswer(f"{INTERRUPTED} {self.name} was still running.")
        if taken > self.seconds:
            raise NoAnswer(
                f"{self.name} did not end within {self.seconds:.3g} s. Simplify its pattern or its "
                "schema: a repeat within a repeat, as in (a+)+, can take years."
            )

    def span(self, pattern: str, text: str, flags: int) -> tuple[int, ...]:
        if self._child is None:
            from ..core.process import Children  # slow to import, and every command comes here

            command = [sys.executable, "-I", "-S", "-B", searcher.__file__]
            self._child = self._stack.enter_context(Children().started(command, None, None))
        try:
            return self._ask(self._child, marshal.dumps((pattern, int(flags), text)))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._child = None
        self._stack.close()

    def _ask(self, child: Child, question: bytes) -> tuple[int, ...]:
        """The child shares our place in its output, so we read only while it waits."""
        assert child.process.stdin
        answered, nap = os.fstat(child.out.fileno()).st_size, 0.00005
        try:
            child.process.stdin.write(question)
            child.process.stdin.flush()
            while os.fstat(child.out.fileno()).st_size < answered + searcher.SPAN.size:
                if child.process.poll() is not None:
                    raise BrokenPipeError
                self.keep()
                time.sleep(nap := min(2 * nap, _LONGEST_NAP))
        except OSError:
            raise NoAnswer(f"{self.name}: its search was killed. Run again.") from None
        child.out.seek(answered)
        return searcher.SPAN.unpack(child.out.read(searcher.SPAN.size))


_CURRENT: ContextVar[_TimeLimit | None] = ContextVar("time_limit", default=None)


@contextmanager
def of_command(timeout: float | None) -> Iterator[_TimeLimit]:
    """No check in the block, on this thread, takes longer than `timeout`."""
    limit = _TimeLimit(timeout)
    token = _CURRENT.set(limit)
    try:
        yield limit
    finally:
        _CURRENT.reset(token)
        limit.close()


@contextmanager
def of_check(name: str, text: str) -> Iterator[_TimeLimit]:
    """Starts the clock, unless it runs. One that gave no answer on `text` is not tried twice."""
    with ExitStack() as stack:
        limit = _CURRENT.get() or stack.enter_context(of_command(None))
        if limit.name:
            yield limit
            return
        if limit.hopeless and (name, text) in limit.hopeless:
            raise limit.hopeless[name, text]
        limit.name, limit.began = name, time.monotonic()
        limit.seconds = min(limit.timeout, MOST_SECONDS + SECONDS_PER_MB * (len(text) >> 20))
        try:
            yield limit
        except NoAnswer as error:
            limit.hopeless[name, text] = error
            raise
        finally:
            limit.name = ""


def keep() -> None:
    """Raises `NoAnswer` if a check is running, and its time is up."""
    if (limit := _CURRENT.get()) and limit.name:
        limit.keep()


def interrupt() -> None:
    """For a signal's handler that does not raise: gives up on slow checks from now on."""
    if limit := _CURRENT.get():
        limit.is_interrupted = True
