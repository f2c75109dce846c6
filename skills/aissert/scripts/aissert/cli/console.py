"""Talks to the person at the terminal, on stderr."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress

from ..core.caller import Progress
from ..core.secrets import hide
from ..report.numbers import counted

_LOG_EVERY = 15.0


def say(line: str) -> None:
    print(hide(line), file=sys.stderr, flush=True)


def has_person() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def ask(question: str, keys: Mapping[str, str]) -> str:
    """One of `keys`, read from stdin. The end of the input answers "q"."""
    say(question)
    while True:
        menu = ", ".join(f"[{key}] {meaning}" for key, meaning in keys.items())
        print(f"{menu}: ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return "q"
        typed = line.strip().lower()
        for key, meaning in keys.items():
            if typed in (key, meaning) or (typed[:1] == key and typed == meaning.split()[0]):
                return key
        say("Type one of the letters.")


class ProgressLine:
    """Rewrites one line on a terminal; in a log, adds a line now and then."""

    def __init__(self) -> None:
        self._logged, self._width = 0.0, 0

    def say(self, line: str) -> None:
        """A line between two of its own, as when one run of several begins."""
        if self._width and sys.stderr.isatty():
            _put(f"\r{' ' * self._width}\r")
        say(line)

    def __call__(self, now: Progress) -> None:
        minutes, seconds = divmod(int(now.seconds), 60)
        line = f"[{minutes}:{seconds:02}] {counted(now.done, 'job')} done, {now.running} running"
        line += f", {now.queued} queued"
        line += f", {now.failed} failed" if now.failed else ""
        line += f"; failed attempts: {now.retried}" if now.retried else ""
        line += " (at its limit: waiting for the running jobs)" if now.is_stopping else ""
        line += " (slowed: the service is busy)" if now.slowed else ""
        if sys.stderr.isatty():
            _put("\r" + line.ljust(self._width) + ("\n" if now.is_over else ""))
        elif (now.is_over and now.done) or now.seconds - self._logged >= _LOG_EVERY:
            self._logged = now.seconds
            _put(line + "\n")
        self._width = len(line)
        if now.is_over:
            self._logged, self._width = 0.0, 0


def _put(text: str) -> None:
    with suppress(OSError):  # a closed terminal or a full log must not cost the calls in flight
        print(text, end="", file=sys.stderr, flush=True)
