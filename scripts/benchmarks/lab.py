"""A scratch folder with a clean environment, in which a command is timed."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from shipping import ROOT, SCRIPTS

from aissert.core.errors import AissertError

AISSERT = (sys.executable, str(ROOT / SCRIPTS / "run.py"))
# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
_METER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
with open(sys.argv[1], "w") as file:
    print([time.perf_counter() - start, megabytes, used.ru_utime + used.ru_stime], file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str
    met: bool


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str
    code: int
    cpu_seconds: float


@dataclass(frozen=True)
class Lab:
    folder: Path

    def run(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        stdin: str = "",
        codes: Sequence[int] = (0,),
    ) -> Timing:
        """With a fresh home and none of the caller's variables, so that no login is in reach."""
        home, figures = self.folder / "home", self.folder / "timing.json"
        home.mkdir(exist_ok=True)
        done = subprocess.run(
            [sys.executable, "-S", "-c", _METER, figures, *command],
            cwd=self.folder,
            env={"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode not in codes:
            said = (done.stdout + done.stderr)[-2000:]
            raise AissertError(f"{' '.join(map(str, command))}: exit {done.returncode}: {said}")
        seconds, megabytes, cpu_seconds = json.loads(figures.read_bytes())
        return Timing(seconds, megabytes, done.stdout, done.returncode, cpu_seconds)

    def median(self, times: int, command: Sequence[str | Path], stdin: str = "") -> float:
        """Seconds, after one run that warms the caches."""
        runs = [self.run(command, stdin=stdin).seconds for _ in range(times + 1)]
        return statistics.median(runs[1:])
