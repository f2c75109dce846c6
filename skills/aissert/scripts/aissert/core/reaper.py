"""Ends process trees. As a program, it is the watchdog that does so when aissert dies.

The program imports nothing of the package, and little else until there is something to clear up.
Each line on its stdin is `NAME KIND VALUE`, to take on a process or a folder, or `NAME`, to let go.
"""

from __future__ import annotations

import os
import sys

PROCESS, FOLDER = "process", "folder"
MARK = "AISSERT_CHILD"  # a variable that every child is given
_KILL = 9
_REMOVE_TRIES = 10


def kill_tree(pid: int) -> None:
    """Hosts start their shell commands in sessions of their own, which a group kill would miss."""
    if sys.platform == "win32":
        _output_of("taskkill", "/F", "/T", "/PID", str(pid))
        return
    import signal

    family: list[int] = []
    found = [pid]
    while found:  # stopped first, so that none starts another between our look and its end
        for member in found:
            _signal(member, signal.SIGSTOP)
        family += found
        found = [p for p, parent in _parents().items() if parent in found and p not in family]
    for member in reversed(family):  # if we die half-way, the rest can still be found from `pid`
        _signal(member, _KILL)


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        _send(-leader, _KILL)


def _signal(pid: int, number: int) -> None:
    _send(-pid, number)
    _send(pid, number)


def _send(target: int, number: int) -> None:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return


def _parents() -> dict[int, int]:
    if not os.path.exists("/proc/self/stat"):
        rows = map(bytes.split, _output_of("ps", "-A", "-o", "pid=,ppid=").splitlines())
        return {int(pid): int(parent) for pid, parent in rows}
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parents[int(name)] = int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return parents


def _output_of(*command: str) -> bytes:
    import subprocess

    try:
        return subprocess.run(command, capture_output=True, check=False).stdout
    except OSError:
        return b""


def remove_folder(folder: str) -> None:
    """Whatever a child made read-only goes too. One that is still dying is given a moment."""
    import shutil
    import time

    for pid in _left_in(folder):
        kill_tree(pid)
    for tries in range(_REMOVE_TRIES):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return
        _make_removable(folder)
        time.sleep(0.02 * tries)


def _left_in(folder: str) -> list[int]:
    """On Linux, what still works there, as a hook's background job does once its host is gone.

    Only a process that inherited our mark counts: an editor or a shell may be in there too.
    """
    inside, found = os.path.join(os.path.realpath(folder), ""), []
    for name in os.listdir("/proc") if os.path.exists("/proc/self/cwd") else ():
        try:
            if name.isdigit() and f"{os.readlink(f'/proc/{name}/cwd')}/".startswith(inside):
                with open(f"/proc/{name}/environ", "rb") as file:
                    if f"{MARK}=1".encode() in file.read().split(b"\0"):
                        found.append(int(name))
        except OSError:
            continue
    return found


def _make_removable(path: str) -> None:
    try:
        if os.path.islink(path):
            return
        if os.path.isdir(path):
            os.chmod(path, 0o700)
            for name in os.listdir(path):
                _make_removable(os.path.join(path, name))
        elif sys.platform == "win32":
            os.chmod(path, 0o600)
    except OSError:
        return


def _watch() -> None:
    held: dict[str, list[str]] = {}
    for line in sys.stdin.buffer:
        if line.endswith(b"\n"):  # half a path must never be removed
            name, *what = line.decode("ascii").split()
            if what:
                held[name] = what
            else:
                held.pop(name, None)
    for kind, value in held.values():
        if kind == PROCESS:
            kill_tree(int(value))
    for kind, value in held.values():
        if kind == FOLDER:
            remove_folder(os.fsdecode(bytes.fromhex(value)))


if __name__ == "__main__":
    _watch()
