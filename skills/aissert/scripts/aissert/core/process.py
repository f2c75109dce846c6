"""Child processes that can be ended together with all that they started."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .attempt import AttemptFailed
from .errors import AissertError
from .files import utf8
from .reaper import MARK, kill_group, kill_tree
from .watchdog import APART, watched_child

if sys.platform == "win32":
    from . import windows

_SIZE_POLL = 0.02
_SECONDS_TO_OBEY = 3.0


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: bytes
    stderr: bytes
    timed_out: bool
    overflowed: bool = False

    @property
    def complaint(self) -> str:
        return self.stderr.decode("utf-8", "replace")


class Children:
    """Runs commands from any thread, and knows which are still running."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._running: set[int] = set()
        self._ended = False

    def run(
        self,
        command: str | Sequence[str],
        stdin: str | bytes,
        timeout: float,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        max_output: int | None = None,
        until: Callable[[bytes], bool] | None = None,
    ) -> Finished:
        """Run an argument list, or a string through the shell.

        The streams are files: a pipe that a grandchild kept open would outlast the time-out.
        A child that writes more than `max_output` bytes to either is ended.
        One whose output so far satisfies `until` gets a Ctrl-C, and is ended if it ignores that.
        One that `end_all` ended raises, so that its exit code is never taken for its own.
        """
        with _stream() as source, _stream() as out, _stream() as err:
            _append(source, utf8(stdin) if isinstance(stdin, str) else stdin)
            source.seek(0)

            def overflowed() -> bool:
                sizes = (os.fstat(stream.fileno()).st_size for stream in (out, err))
                return max_output is not None and max(sizes) > max_output

            with _started(command, (source, out, err), cwd, env) as child:
                if until:
                    watched = (child, os.dup(out.fileno()), until)
                    threading.Thread(target=_interrupt_when, args=watched, daemon=True).start()
                timed_out = self._wait(child, timeout, overflowed if max_output else None)
            if self._ended and child.returncode:
                raise AttemptFailed("was stopped with the run.")
            out.seek(0)
            err.seek(0)
            stdout, stderr = out.read(max_output or -1), err.read(max_output or -1)
            done = Finished(child.returncode, stdout, stderr, timed_out, overflowed())
            # On a full disk, a child that ignores a failed write ends well with half an answer.
            _append(out, b"\n")
            return done

    def end_all(self) -> None:
        """Kill what is running, and whatever is started from now on."""
        with self._guard:
            self._ended = True
            running = list(self._running)
        for pid in running:
            kill_tree(pid)

    def _wait(
        self, child: subprocess.Popen[bytes], timeout: float, overflowed: Callable[[], bool] | None
    ) -> bool:
        expired, ended = threading.Event(), threading.Event()
        deadline = time.monotonic() + timeout

        def watch() -> None:
            while not ended.wait(_SIZE_POLL if overflowed else timeout):
                if overflowed is None or time.monotonic() >= deadline:
                    expired.set()
                elif not overflowed():
                    continue
                kill_tree(child.pid)
                return

        with self._guard:
            self._running.add(child.pid)
            if self._ended:
                kill_tree(child.pid)
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            child.wait()
        finally:
            ended.set()
            watcher.join()
            if child.returncode is None:  # interrupted
                kill_tree(child.pid)
                child.wait()
            with self._guard:
                self._running.discard(child.pid)
        return expired.is_set()


@contextmanager
def _started(
    command: str | Sequence[str],
    streams: Sequence[IO[bytes]],
    cwd: Path | None,
    env: Mapping[str, str] | None,
) -> Iterator[subprocess.Popen[bytes]]:
    """What the child leaves running ends with the block, and all of it ends if aissert dies."""
    shell = isinstance(command, str)
    env = {**(os.environ if env is None else env), MARK: "1"}
    if sys.platform == "win32" and not shell:
        command = windows.launch_line(command, cwd, env)
    with ExitStack() as stack:
        child = subprocess.Popen(
            command,
            shell=shell,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            cwd=cwd,
            env=env,
            start_new_session=True,
            creationflags=APART,
            preexec_fn=stack.enter_context(watched_child()),
        )
        if sys.platform == "win32":
            stack.enter_context(windows.job_around(child.pid))
        stack.callback(kill_group, child.pid)
        yield child


def _interrupt_when(
    child: subprocess.Popen[bytes], output: int, until: Callable[[bytes], bool]
) -> None:
    def so_far() -> bytes:
        if sys.platform == "win32":  # a read would move the child's place in the file
            return b""
        return os.pread(output, os.fstat(output).st_size, 0)

    with open(output, "rb"):
        while child.returncode is None and not until(so_far()):
            time.sleep(_SIZE_POLL)
    if sys.platform != "win32" and child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGINT)
        deadline = time.monotonic() + _SECONDS_TO_OBEY
        while child.returncode is None and time.monotonic() < deadline:
            time.sleep(_SIZE_POLL)
    if child.returncode is None:
        kill_tree(child.pid)


def _stream() -> IO[bytes]:
    return tempfile.TemporaryFile(buffering=0)


def _append(stream: IO[bytes], data: bytes) -> None:
    stream.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[stream.write(data) :]
    except OSError as error:
        raise AissertError(
            f"{tempfile.gettempdir()}: cannot be written ({error.strerror}). "
            "Free some space, or set TMPDIR to another folder."
        ) from None
