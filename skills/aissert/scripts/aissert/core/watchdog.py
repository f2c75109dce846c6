"""Sees to it that no child and no scratch folder outlives aissert, even after `kill -9`.

One small process (`reaper.py`) is started on first need. It reads a pipe that only this process
holds open, so however this process ends, the pipe ends, and it clears up what it was told of.
"""

from __future__ import annotations

import atexit
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import reaper

# Out of reach of a Ctrl-C, or of a kill of our process group.
APART = 0
if sys.platform == "win32":
    APART = subprocess.CREATE_NEW_PROCESS_GROUP


class _Watchdog:
    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._pipe = -1

    def start(self) -> None:
        with self._guard:
            if self._process and self._process.poll() is None:
                return
            # Our copy of the reading end stays open, so that no writer ever meets SIGPIPE.
            reading, self._pipe = os.pipe()
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-B", reaper.__file__],
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=APART,
            )
            atexit.register(_dismiss, self._process, self._pipe)

    def tell(self, *words: object) -> None:
        """Takes no lock, so that a child can call it between its fork and its exec."""
        os.write(self._pipe, f"{' '.join(map(str, words))}\n".encode())


def _dismiss(process: subprocess.Popen[bytes], pipe: int) -> None:
    os.close(pipe)
    with suppress(subprocess.TimeoutExpired):  # a fork of an embedding program holds the pipe too
        process.wait(5)


_WATCHDOG = _Watchdog()


@contextmanager
def _entry() -> Iterator[str]:
    _WATCHDOG.start()
    name = os.urandom(6).hex()
    try:
        yield name
    finally:
        _WATCHDOG.tell(name)


@contextmanager
def watched_child() -> Iterator[Callable[[], None] | None]:
    """A `preexec_fn` for one child. Windows has none, and uses a Job Object instead.

    The child reports itself: were we to do it, a kill just after its start would miss it.
    """
    if sys.platform == "win32":
        yield None
    else:
        with _entry() as name:
            yield lambda: _WATCHDOG.tell(name, reaper.PROCESS, os.getpid())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder for children to work in, by its real path."""
    with _entry() as name:
        folder = Path(tempfile.gettempdir(), f"aissert-{name}").resolve()
        _WATCHDOG.tell(name, reaper.FOLDER, os.fsencode(folder).hex())
        folder.mkdir(0o700)
        try:
            yield folder
        finally:
            reaper.remove_folder(str(folder))
