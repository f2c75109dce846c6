"""What starting a child takes on Windows: launchers that are batch files, and Job Objects."""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import AissertError

# The last line of a launcher that npm wrote: its target, after the interpreter if it needs one.
_NPM_CALL = re.compile(r'("%_prog%" +)?"%dp0%\\([^"%]+)" +%\*\s*\Z')
_NPM_NODE = 'SET "_prog=node"'
_UNQUOTABLE = re.compile(r'["%\r\n]')

_KILL_ON_JOB_CLOSE = 0x2000
_EXTENDED_LIMITS = 9
_MAY_SET_QUOTA_AND_TERMINATE = 0x0101


def launch_line(words: Sequence[str], cwd: Path | None, env: Mapping[str, str]) -> str | list[str]:
    """What to hand to the system so that the program gets exactly these arguments.

    Windows runs a batch file through cmd.exe, which reads quotes, `%` and `&` in JSON as its own.
    """
    name, *arguments = words
    if os.path.dirname(name) and cwd:  # the system would look from our folder, not the child's
        name = str(cwd / name)
    program = Path(shutil.which(name, path=env.get("PATH")) or name)
    if program.suffix.lower() not in (".cmd", ".bat") or not program.is_file():
        return [str(program), *arguments]
    if target := _behind_npm_launcher(program, env):
        return [*target, *arguments]
    quoted = []
    for word in (str(program), *arguments):
        if _UNQUOTABLE.search(word):
            raise AissertError(
                f"{program}: is a batch file, which cannot be given a quote, a % or a line break "
                "safely. Name the program that it starts instead."
            )
        quoted.append('"' + re.sub(r"(\\+)\Z", r"\1\1", word) + '"')
    return f'"{env.get("COMSPEC", "cmd.exe")}" /d /v:off /s /c "{" ".join(quoted)}"'


def _behind_npm_launcher(launcher: Path, env: Mapping[str, str]) -> list[str] | None:
    text = launcher.read_text(encoding="utf-8", errors="replace")
    if not (call := _NPM_CALL.search(text)):
        return None
    target = str(launcher.parent.joinpath(*call[2].split("\\")))
    if not call[1]:
        return [target] if target.lower().endswith(".exe") else None
    beside = launcher.with_name("node.exe")
    node = str(beside) if beside.is_file() else shutil.which("node", path=env.get("PATH"))
    return [node, target] if node and _NPM_NODE in text else None


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("classes", ctypes.c_uint32 * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


if sys.platform == "win32":
    _KERNEL = ctypes.WinDLL("kernel32")
    _KERNEL.CreateJobObjectW.restype = _KERNEL.OpenProcess.restype = ctypes.c_void_p

    @contextmanager
    def job_around(pid: int) -> Iterator[None]:
        """The process and all it goes on to start end with the block, or with aissert.

        If the system refuses any step, the process simply runs outside a job.
        """
        job = ctypes.c_void_p(_KERNEL.CreateJobObjectW(None, None))
        process = ctypes.c_void_p(_KERNEL.OpenProcess(_MAY_SET_QUOTA_AND_TERMINATE, 0, pid))
        limits = _ExtendedLimits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        try:
            if job and process:
                where, size = ctypes.byref(limits), ctypes.sizeof(limits)
                _KERNEL.SetInformationJobObject(job, _EXTENDED_LIMITS, where, size)
                _KERNEL.AssignProcessToJobObject(job, process)
            yield
        finally:
            for handle in filter(None, (process, job)):
                _KERNEL.CloseHandle(handle)
