"""Child processes that can be ended together with all that they started."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .files import utf8

_SIZE_POLL = 0.02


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
        stdin: str,
        timeout: float,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        max_output: int | None = None,
        until: Callable[[bytes], bool] | None = None,
    ) -> Finished:
        """Run an argument list, or a string through the shell.

        The streams are files: a pipe that a grandchild kept open would outlast the time-out.
        A child that writes more than `max_output` bytes to either is ended. One whose output so
        far satisfies `until` gets a Ctrl-C.
        """
        scratch = tempfile.TemporaryFile
        with scratch() as source, scratch() as out, scratch() as err:
            source.write(utf8(stdin))
            source.seek(0)
            child = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                stdin=source,
                stdout=out,
                stderr=err,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )

            if until:
                watched = (child, os.dup(out.fileno()), until)
                threading.Thread(target=_interrupt_when, args=watched, daemon=True).start()

            def overflowed() -> bool:
                sizes = (os.fstat(stream.fileno()).st_size for stream in (out, err))
                return max_output is not None and max(sizes) > max_output

            timed_out = self._wait(child, timeout, overflowed if max_output else None)
            out.seek(0)
            err.seek(0)
            stdout, stderr = out.read(max_output or -1), err.read(max_output or -1)
            return Finished(child.returncode, stdout, stderr, timed_out, overflowed())

    def end_all(self) -> None:
        """Kill what is running, and whatever is started from now on."""
        with self._guard:
            self._ended = True
            running = list(self._running)
        for pid in running:
            _kill_tree(pid)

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
                _kill_tree(child.pid)
                return

        with self._guard:
            self._running.add(child.pid)
            if self._ended:
                _kill_tree(child.pid)
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            child.wait()
        finally:
            ended.set()
            watcher.join()
            if child.returncode is None:  # interrupted
                _kill_tree(child.pid)
                child.wait()
            with self._guard:
                self._running.discard(child.pid)
        _kill_group(child.pid)
        return expired.is_set()


def _interrupt_when(
    child: subprocess.Popen[bytes], output: int, until: Callable[[bytes], bool]
) -> None:
    with open(output, "rb"), suppress(ProcessLookupError, PermissionError):
        while child.returncode is None:
            if sys.platform == "win32":  # a read would move the child's place in the file
                if until(b""):
                    return _kill_tree(child.pid)
            elif until(os.pread(output, os.fstat(output).st_size, 0)):
                return os.killpg(child.pid, signal.SIGINT)
            time.sleep(_SIZE_POLL)
    return None


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
        return
    # Hosts start their shell commands in sessions of their own, which a group kill would miss.
    children = _children_by_parent()
    family = [pid]
    for member in family:
        family.extend(children.pop(member, ()))
    for member in family:
        _kill_group(member)
        with suppress(ProcessLookupError, PermissionError):
            os.kill(member, signal.SIGKILL)


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _children_by_parent() -> dict[int, list[int]]:
    children: dict[int, list[int]] = defaultdict(list)
    if Path("/proc/self/stat").exists():
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError, IndexError):
                after_name = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2]
                children[int(after_name.split()[1])].append(int(name))
        return children
    with suppress(OSError):
        table = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, check=False)
        for row in table.stdout.splitlines():
            pid, parent = map(int, row.split())
            children[parent].append(pid)
    return children
