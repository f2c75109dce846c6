#!/usr/bin/env python3
"""The body of action.yml: runs aissert, writes the job summary and gathers the reports."""

from __future__ import annotations

import os
import re
import secrets
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from shipping import ROOT, SCRIPTS
from shipping.program import exit_with
from shipping.written import Watch, keep, markdown_reports

from aissert.core.errors import AissertError
from aissert.core.files import utf8
from aissert.report.gates import EXIT_CODES

_VERDICTS = {code: verdict for verdict, code in EXIT_CODES.items()}
_MOST_CHARACTERS = 200_000  # at four bytes each, still under GitHub's 1 MiB for a step's summary


def main() -> int:
    words = arguments()
    watch = Watch(words)
    code, printed = run(words)
    verdict, written = _VERDICTS.get(code, "error"), watch.written()
    name = f"aissert-{os.environ['GITHUB_JOB']}-{secrets.token_hex(4)}"
    reports = Path(os.environ["RUNNER_TEMP"], name)
    reports.mkdir()
    (reports / "output.txt").write_bytes(utf8(printed))
    keep(written, reports)
    _append("GITHUB_STEP_SUMMARY", summary(verdict, printed, markdown_reports(written)))
    outputs = {"verdict": verdict, "exit-code": code, "reports": reports, "artifact-name": name}
    _append("GITHUB_OUTPUT", "".join(f"{key}={value}\n" for key, value in outputs.items()))
    return EXIT_CODES[verdict]


def arguments() -> list[str]:
    command, pack, predictions, report = (
        os.environ.get(f"INPUT_{name}", "").strip()
        for name in ("COMMAND", "PACK", "PREDICTIONS", "REPORT")
    )
    if bool(command) == bool(pack):
        raise AissertError('with: give either "command", such as "eval golden", or "pack".')
    if bool(pack) != bool(predictions):
        raise AissertError('with: "pack" and "predictions" go together. Give both or neither.')
    if pack:
        return ["pack", "check", pack, "-p", predictions, "--report", report or "aissert-report.md"]
    if report:
        raise AissertError('with: "report" is only for "pack". Remove it.')
    try:
        return shlex.split(command)
    except ValueError as error:
        raise AissertError(f"with: command: {error}. Quote it as for a shell.") from None


def run(words: Sequence[str]) -> tuple[int, str]:
    """Run aissert with no shell, passing its output on to the log as it comes."""
    launcher = [sys.executable, str(ROOT / SCRIPTS / "run.py")]
    lines, token = [], secrets.token_hex(16)
    # The output quotes models, and the runner would obey a line such as "::error::".
    _log(f"::stop-commands::{token}\naissert {shlex.join(words)}\n")
    with subprocess.Popen(
        [*launcher, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as child:
        # A job that is cancelled or runs out of time still keeps the replies that it paid for.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: child.terminate())
        for line in child.stdout or ():
            lines.append(line)
            _log(line)
    _log(f"\n::{token}::\n")
    return child.returncode, "".join(lines)


def summary(verdict: str, printed: str, reports: Sequence[Path]) -> str:
    """The reports; and the end of the output, if there are none or they may not tell of a fault."""
    text = "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in reports)
    if len(text) > _MOST_CHARACTERS:
        text = text[:_MOST_CHARACTERS] + "\n\nCut short here. The rest is in the reports.\n"
    if reports and verdict in ("pass", "fail"):
        return text
    tail = printed[-_MOST_CHARACTERS // 10 :].rstrip()
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", tail))])
    return f"## aissert: {verdict}\n\n{fence}text\n{tail}\n{fence}\n\n{text}"


def _log(text: str) -> None:
    sys.stdout.buffer.write(utf8(text))
    sys.stdout.buffer.flush()


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "ab") as file:
        file.write(utf8(text))


if __name__ == "__main__":
    exit_with(main)
