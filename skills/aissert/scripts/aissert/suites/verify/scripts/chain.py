"""Runs cases, each in a fresh copy, and hands one's output to the next."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ....checks.subject import Subject
from ....checks.vocabulary import Check
from ....core.errors import AissertError
from ....core.files import write
from ....core.process import Children, Finished
from ....core.secrets import excerpt
from ....formats.text import decode, read_text
from ..suite import Suite
from .cases import INPUT, OUTPUT, ScriptCase, maker_of, sources_of
from .scratch import Scratch

MAX_OUTPUT = 16 * 1024 * 1024
_PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
_HANDED_OVER = ".aissert"


class Blocked(Exception):
    """A run that a check needs did not succeed; that run's own check says why."""


@dataclass(frozen=True)
class Run:
    """`flaw` says why it gave no output. A `fault`, such as a time-out, is no verdict on it."""

    case: ScriptCase
    inputs: Mapping[str, str]
    code: int | None = None
    stderr: str = ""
    output: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    flaw: str = ""
    fault: str = ""

    @property
    def evidence(self) -> dict[str, object]:
        return {
            "command": self.case.command,
            "input": self.inputs,
            "exit_code": self.code,
            "stderr": excerpt(self.stderr),
            "output": self.output,
        }


@dataclass(frozen=True)
class Chain:
    """The suite's runs with some sources `edited`. What no edit reaches is the `original`'s."""

    suite: Suite
    scratch: Scratch
    timeout: float
    edited: Mapping[str, str] = field(default_factory=dict)
    original: Chain | None = None
    runs: dict[str, Run] = field(default_factory=dict)

    def case(self, case_id: str) -> ScriptCase:
        return next(case for case in self.suite.cases if case.id == case_id)

    def with_source(self, source: str, text: str) -> Chain:
        return replace(self, edited={source: text}, original=self, runs={})

    def text_of(self, source: str) -> str:
        if source in self.edited:
            return self.edited[source]
        if not maker_of(source):
            return read_text(self.suite.folder / source)
        run, file = self.good_run(self.case(maker_of(source))), source.partition("/")[2]
        return run.files[file] if file else run.output

    def run(self, case: ScriptCase) -> Run:
        if case.id not in self.runs:
            given = {s: self.text_of(s) for s in case.inputs.values() if self._is_made(s)}
            original = self.original
            if original and all(original.text_of(s) == text for s, text in given.items()):
                self.runs[case.id] = original.run(case)
            else:
                self.runs[case.id] = self.run_afresh(case)
        return self.runs[case.id]

    def good_run(self, case: ScriptCase) -> Run:
        run = self.run(case)
        if run.fault and self.original:
            raise AissertError(run.fault)
        if run.flaw or run.fault:
            raise Blocked(f"{case.id} gave no output: {run.flaw or run.fault}")
        return run

    def subject(self, run: Run, checks: Sequence[Check]) -> Subject:
        """The run's output, with the other outputs and edited files that the checks name."""
        others = {s: self.text_of(s) for s in sources_of(checks) if self._is_made(s)}
        return Subject(run.output, self.suite.folder, {**others, **run.files}, timeout=self.timeout)

    def run_afresh(self, case: ScriptCase) -> Run:
        made = {s: self.text_of(s) for s in case.inputs.values() if self._is_made(s)}
        with self.scratch.copy() as folder:
            for name in set(case.outputs) - set(case.inputs.values()):
                (folder / name).unlink(missing_ok=True)  # an old copy must not pass for the output
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            places = {name: _place(name, source, made) for name, source in case.inputs.items()}
            inputs = {}
            for name, source in case.inputs.items():
                if source in made:
                    write(folder / places[name], made[source])
                inputs[source] = _text_or_note(folder / places[name])
            piped = INPUT in places and not any("{input}" in word for word in case.command)
            places.update({OUTPUT: case.outputs[0]} if case.outputs else {})
            words = [_PLACEHOLDER.sub(lambda m: places.get(m[1], m[0]), w) for w in case.command]
            return self._execute(Run(case, inputs), words, piped, folder)

    def _is_made(self, source: str) -> bool:
        return source in self.edited or bool(maker_of(source))

    def _execute(self, run: Run, words: list[str], piped: bool, folder: Path) -> Run:
        if words[0] in ("python", "python3") and not shutil.which(words[0]):
            words[0] = sys.executable
        stdin = run.inputs[run.case.inputs[INPUT]] if piped else ""
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PWD": str(folder)}
        try:
            done = Children().run(words, stdin, self.timeout, folder, env, MAX_OUTPUT)
        except OSError as error:
            mend = "Install it, or mend the command, which is a list of separate arguments."
            return replace(run, fault=f"{words[0]} cannot be run ({error.strerror}). {mend}")
        if done.timed_out:
            return replace(run, fault=f"timed out after {self.timeout:g} s. Raise --timeout.")
        if done.overflowed:
            mend = "Have it print less, or write a file."
            return replace(run, fault=f"its output is over {MAX_OUTPUT >> 20} MB. {mend}")
        return _collect(replace(run, code=done.code, stderr=done.complaint), done, folder)


def _place(name: str, source: str, made: Mapping[str, str]) -> str:
    """Where an input lies in the copy. An earlier case's output gets a file with a fit suffix."""
    if not maker_of(source):
        return source
    suffix = Path(source.partition("/")[2]).suffix
    suffix = suffix or (".json" if made[source].lstrip()[:1] in ("{", "[") else ".txt")
    return f"{_HANDED_OVER}/{re.sub(r'[^A-Za-z0-9_-]', '_', name)}{suffix}"


def _text_or_note(path: Path) -> str:
    try:
        return read_text(path)
    except AissertError:  # a spreadsheet, say: it can be passed on, but not shown or edited
        return f"({path.stat().st_size:,} bytes that are not text)"


def _collect(run: Run, done: Finished, folder: Path) -> Run:
    if done.code:
        return replace(run, flaw=f"exited with {done.code}: {excerpt(run.stderr) or 'no message'}")
    if lacking := [name for name in run.case.outputs if not (folder / name).is_file()]:
        return replace(run, flaw=f"exited with 0, but did not write {', '.join(lacking)}")
    files = {name: _text_or_note(folder / name) for name in run.case.outputs}
    try:
        output = files[run.case.outputs[0]] if files else decode(done.stdout, "the output")
    except AissertError as error:
        return replace(run, flaw=str(error))
    return replace(run, output=output, files=files)
