"""Stand-ins for the programs that an agent runs, each answering by how often it has been run."""

from __future__ import annotations

import shutil
from pathlib import Path
from shlex import quote

from ..core.files import write
from ..core.session import FixtureResponse, SessionSpec
from .table import HOSTS


def install(session: SessionSpec, programs: Path, counts: Path, workspace: Path) -> None:
    """The scripts look nothing up on PATH, so one may stand in for any program."""
    row = HOSTS[session.host]
    # A host sets these for its agent's commands and hooks. Its own calls, as of git, lack them.
    mark = "".join(f"${name}" for name in (row.session_variable, row.hook_variable) if name)
    for name, responses in session.commands.items():
        count, lines = quote(str(counts / name)), ["#!/bin/sh"]
        write(counts / name, "0\n")
        if mark:
            real = shutil.which(name)
            instead = f'exec {quote(real)} "$@"' if real else "exit 127"
            lines.append(f'[ -n "{mark}" ] || {instead}')
        labels = [*map(str, range(len(responses) - 1)), "*"]
        lines += [f"read n < {count}", f"echo $((n + 1)) > {count}", "case $n in"]
        lines += [f"{label}) {_does(r, workspace)} ;;" for label, r in zip(labels, responses)]
        write(programs / name, "\n".join((*lines, "esac", "")))
        (programs / name).chmod(0o755)


def _does(response: FixtureResponse, workspace: Path) -> str:
    files = {workspace / path: text for path, text in response.writes.items()}
    made = (f"command -p mkdir -p {quote(str(file.parent))}" for file in files)
    places = {f"> {quote(str(file))}": text for file, text in files.items()}
    places |= {"": response.stdout, ">&2": response.stderr}
    prints = (f"printf %s {quote(text)} {place}" for place, text in places.items())
    return "; ".join((*made, *prints, f"exit {response.code}"))
