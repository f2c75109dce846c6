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

from .attempt import AttemptFailed, too_large
from .errors import AissertError
from .files import utf8
from .reaper import MARK, kill_group, kill_tree
from .watchdog import APART, watched_child

if sys.platform == "win32":
    from . import windows

MOST_OUTPUT = 64 * 2**20  # bytes on either stream; an agent's events hold all that its tools gave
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


@dataclass(frozen=True)
class Child:
    """A started process, and the files that take its output."""

    process: subprocess.Popen[bytes]
    out: IO[bytes]
    err: IO[bytes]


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

        A child that writes too much to either stream is ended, and none of its output is read.
        Past `MOST_OUTPUT` that raises; past a caller's own `max_output` it is `overflowed`.
        One whose output so far satisfies `until` gets a Ctrl-C, and is ended if it ignores that.
        """
        with _stream() as source:
            _append(source, utf8(stdin) if isinstance(stdin, str) else stdin)
            source.seek(0)
            with self.started(command, cwd, env, source) as child:
                if until:
                    watched = (child.process, os.dup(child.out.fileno()), until)
                    threading.Thread(target=_interrupt_when, args=watched, daemon=True).start()
                return self.finish(child, timeout, max_output=max_output)

    @contextmanager
    def started(
        self,
        command: str | Sequence[str],
        cwd: Path | None,
        env: Mapping[str, str] | None,
        source: IO[bytes] | None = None,
        out: IO[bytes] | None = None,
    ) -> Iterator[Child]:
        """A child that lasts no longer than the block. With no `source`, `finish` gives its input.

        Its output goes to files: a pipe that a grandchild kept open would outlast the time-out.
        Give `out` to read along while it runs.
        """
        with ExitStack() as stack:
            out, err = out or stack.enter_context(_stream()), stack.enter_context(_stream())
            process = stack.enter_context(_spawned(command, source, out, err, cwd, env))
            stack.callback(self._end, process)
            with self._guard:
                self._running.add(process.pid)
                if self._ended:
                    kill_tree(process.pid)
            yield Child(process, out, err)

    def finish(
        self, child: Child, timeout: float, stdin: str = "", max_output: int | None = None
    ) -> Finished:
        """Wait for a child to end.

        One that `end_all` ended raises, so that its exit code is never taken for its own.
        """
        process, out, err = child.process, child.out, child.err

        def overflowed() -> bool:
            sizes = (os.fstat(stream.fileno()).st_size for stream in (out, err))
            return max(sizes) > (max_output or MOST_OUTPUT)

        with _time_limit(process, timeout, overflowed) as expired:
            process.communicate(utf8(stdin) if process.stdin else None)
        kill_group(process.pid)  # what it left running could still write
        if self._ended and process.returncode:
            raise AttemptFailed("was stopped with the run.")
        if overflowed():
            if max_output is None:
                raise too_large(f"the output of {_name_of(process)}", MOST_OUTPUT)
            return Finished(process.returncode, b"", b"", expired.is_set(), overflowed=True)
        done = Finished(process.returncode, _written(out), _written(err), expired.is_set())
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

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        if process.returncode is None:  # interrupted, or never used
            kill_tree(process.pid)
            process.wait()
        if process.stdin:
            with suppress(OSError):
                process.stdin.close()
        with self._guard:
            self._running.discard(process.pid)


@contextmanager
def _time_limit(
    process: subprocess.Popen[bytes], timeout: float, overflowed: Callable[[], bool]
) -> Iterator[threading.Event]:
    """Kills the process if it overflows or runs out of time. The event is set for the latter."""
    expired, ended = threading.Event(), threading.Event()
    deadline = time.monotonic() + timeout

    def watch() -> None:
        while not ended.wait(_SIZE_POLL):
            if time.monotonic() >= deadline:
                expired.set()
            elif not overflowed():
                continue
            kill_tree(process.pid)
            return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield expired
    finally:
        ended.set()
        watcher.join()


@contextmanager
def _spawned(
    command: str | Sequence[str],
    source: IO[bytes] | None,
    out: IO[bytes],
    err: IO[bytes],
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
            stdin=source or subprocess.PIPE,
            stdout=out,
            stderr=err,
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
        return os.pread(output, min(os.fstat(output).st_size, MOST_OUTPUT), 0)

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


def _written(stream: IO[bytes]) -> bytes:
    """What it holds now, though a process that got away may go on writing."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return stream.read(size)


def _name_of(process: subprocess.Popen[bytes]) -> str:
    """Never its arguments, which may hold a key."""
    words = process.args
    return Path(words[0]).name if isinstance(words, (list, tuple)) else "the command"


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
