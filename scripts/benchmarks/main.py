"""Installs the peers, leaves the network, and prints the table."""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import compare_jevassert

from . import alone, peers, repository
from .lab import Lab

_BENCHMARKS = {
    "ragas": peers.ragas,
    "claude": peers.claude,
    "calls": peers.calls,
    "repository": repository.whole,
    "floor": alone.floor,
    "check": alone.check,
    "claims": alone.claims,
    "start": alone.start,
    "verify": alone.verify,
    "pack": compare_jevassert.timing,
}
_INSTALLS = {
    "ragas": peers.ragas_python,
    "claude": peers.claude_program,
    "calls": peers.claude_program,
    "pack": compare_jevassert.jevassert,
}
_OFFLINE = ("unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")


def main() -> int:
    parser = argparse.ArgumentParser(description="Times aissert, beside its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(_BENCHMARKS)}")
    parser.add_argument("--here", action="store_true", help="make no loopback-only namespace")
    args = parser.parse_args()
    names = args.names or list(_BENCHMARKS)
    if unknown := set(names) - set(_BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    for name in set(names) & set(_INSTALLS):
        _INSTALLS[name]()
    if not args.here and _can_go_offline():
        os.execvp(_OFFLINE[0], [*_OFFLINE, sys.executable, *sys.argv, "--here"])
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
    for name in names:
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            for row in _BENCHMARKS[name](Lab(Path(scratch).resolve())):
                met = "yes" if row.met else "no"
                print(f"| {row.work} | {row.measured} | {row.target} | {met} |", flush=True)
    return 0


def _can_go_offline() -> bool:
    if not shutil.which(_OFFLINE[0]):
        return False
    return subprocess.run([*_OFFLINE, "true"], capture_output=True).returncode == 0
