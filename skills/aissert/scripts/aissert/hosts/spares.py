"""Starts a host's processes before they are needed, since each takes a while to get ready.

While one call waits for its model, the process for a later call starts up. A process serves one
call and no more, and has a folder of its own.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from ..core.process import Child, Children, Finished
from ..core.watchdog import scratch_folder

# A call has the processor to itself until it has sent its request. A shorter one starts no spare.
_HEAD_START = 0.15


@dataclass(frozen=True)
class _Spare:
    child: Child
    removal: ExitStack


class SparePool:
    """Runs one command, which must wait for its input, many times over.

    Each call takes one spare and starts one, so there are no more than there were calls at once.
    """

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self._command, self._env = command, env
        self._children, self._guard = Children(), threading.Lock()
        self._idle: deque[_Spare] = deque()
        self._is_closed = False

    def run(self, stdin: str, timeout: float) -> Finished:
        spare = self._take() or self._start()
        replacement = threading.Timer(_HEAD_START, self._add)
        with spare.removal:
            replacement.start()
            try:
                return self._children.finish(spare.child, timeout, stdin)
            finally:
                replacement.cancel()
                replacement.join()

    def close(self) -> None:
        """End every process, idle or not."""
        self._children.end_all()
        with self._guard:
            self._is_closed = True
        while spare := self._take():
            spare.removal.close()

    def _take(self) -> _Spare | None:
        """The oldest spare that is still alive."""
        while True:
            with self._guard:
                if not self._idle:
                    return None
                spare = self._idle.popleft()
            if spare.child.process.poll() is None:
                return spare
            spare.removal.close()

    def _start(self) -> _Spare:
        with ExitStack() as stack:
            folder = stack.enter_context(scratch_folder()) / "workspace"
            folder.mkdir()
            child = stack.enter_context(self._children.started(self._command, folder, self._env))
            return _Spare(child, stack.pop_all())

    def _add(self) -> None:
        with suppress(OSError):  # the call that finds no spare meets the error, and reports it
            spare = self._start()
            with self._guard:
                if not self._is_closed:
                    self._idle.append(spare)
                    return
            spare.removal.close()
