"""The progress line, on stderr."""

from __future__ import annotations

import sys
import time
from contextlib import suppress

_LOG_EVERY = 15.0


class Progress:
    """Rewrites one line on a terminal; in a log, adds a line now and then."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._start = self._logged = time.monotonic()
        self._line = ""

    def show(self, done: int, running: int, queued: int, failed: int, slowed: bool = False) -> None:
        now = time.monotonic()
        minutes, seconds = divmod(int(now - self._start), 60)
        line = f"[{minutes}:{seconds:02}] {done} jobs done, {running} running, {queued} queued"
        line += f", {failed} failed" if failed else ""
        line += " (slowed: the service is busy)" if slowed else ""
        if self._live:
            _put("\r" + line.ljust(len(self._line)))
        elif now - self._logged >= _LOG_EVERY:
            self._logged = now
            _put(line + "\n")
        self._line = line if done or running else ""

    def finish(self) -> None:
        if self._live or self._line:
            _put("\n" if self._live else self._line + "\n")


def _put(text: str) -> None:
    with suppress(OSError):  # a closed terminal or a full log must not cost the calls in flight
        print(text, end="", file=sys.stderr, flush=True)
