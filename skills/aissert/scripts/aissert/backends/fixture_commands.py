"""Stand-ins for the programs that an agent runs, each answering by how often it has been run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from shlex import quote

from ..core.files import write
from ..core.session import Response


def install(
    commands: Mapping[str, Sequence[Response]], programs: Path, counts: Path, workspace: Path
) -> None:
    """The scripts use only the shell's built-ins, so one may stand in for any program."""
    for name, responses in commands.items():
        count = quote(str(counts / name))
        write(counts / name, "0\n")
        labels = [*map(str, range(len(responses) - 1)), "*"]
        lines = ["#!/bin/sh", f"read n < {count}", f"echo $((n + 1)) > {count}", "case $n in"]
        lines += [f"{label}) {_does(r, workspace)} ;;" for label, r in zip(labels, responses)]
        write(programs / name, "\n".join((*lines, "esac", "")))
        (programs / name).chmod(0o755)
        for path in (path for response in responses for path in response.writes):
            (workspace / path).parent.mkdir(parents=True, exist_ok=True)


def _does(response: Response, workspace: Path) -> str:
    places = {f"> {quote(str(workspace / path))}": text for path, text in response.writes.items()}
    places |= {"": response.stdout, ">&2": response.stderr}
    prints = (f"printf %s {quote(text)} {place}" for place, text in places.items())
    return "; ".join((*prints, f"exit {response.code}"))
