"""The progress line, on stderr."""

from __future__ import annotations

import sys
import time

_LOG_EVERY = 15.0


class Progress:
    """Rewrites one line on a terminal; in a log, adds a line now and then."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._start = self._logged = time.monotonic()
        self._line = ""

    def show(self, done: int, running: int, queued: int, failed: int) -> None:
        now = time.monotonic()
        minutes, seconds = divmod(int(now - self._start), 60)
        line = f"[{minutes}:{seconds:02}] {done} jobs done, {running} running, {queued} queued"
        line += f", {failed} failed" if failed else ""
        if self._live:
            print("\r" + line.ljust(len(self._line)), end="", file=sys.stderr, flush=True)
        elif now - self._logged >= _LOG_EVERY:
            self._logged = now
            print(line, file=sys.stderr, flush=True)
        self._line = line if done or running else ""

    def finish(self) -> None:
        if self._live or self._line:
            print("" if self._live else self._line, file=sys.stderr, flush=True)
