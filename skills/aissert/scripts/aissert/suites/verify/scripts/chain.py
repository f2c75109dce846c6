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
from ....core.files import utf8, write
from ....core.process import Children, Finished
from ....core.secrets import excerpt
from ....formats.documents import ReaderMissing, is_document, text_of
from ....formats.text import decode, read_text
from ..suite import VerifySuite
from .cases import INPUT, OUTPUT, ScriptCase, maker_of, sources_of
from .scratch import Scratch

MAX_OUTPUT = 16 * 1024 * 1024
_PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
_HANDED_OVER = ".aissert"


class Blocked(Exception):
    """A run that a check needs did not succeed; that run's own check says why."""


class NotText(Blocked):
    """An output is binary, like a picture. It can be handed on, but not checked or edited."""


@dataclass(frozen=True)
class ScriptRun:
    """One run of a case's command.

    `flaw` says why the script gave no output, which fails it. A `fault`, such as a time-out, is the
    harness's and gives no verdict. `data` holds each output by its name, or else stdout under "",
    `texts` holds the text of those that have one, and `problems` says why the others have none.
    """

    case: ScriptCase
    inputs: Mapping[str, str]
    code: int | None = None
    stderr: str = ""
    data: Mapping[str, bytes] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)
    problems: Mapping[str, AissertError] = field(default_factory=dict)
    flaw: str = ""
    fault: str = ""

    def text(self, file: str = "") -> str:
        name = file or self.case.main_output
        if isinstance(problem := self.problems.get(name), ReaderMissing):
            raise problem
        if problem and is_document(name):
            raise NotText(f"{name} is not text, nor a readable document. {problem}")
        if name not in self.texts:
            mend = f"Add a case that takes @{self.case.id}/{name}, and prints what it holds."
            raise NotText(f"{name} is not text. {mend}")
        return self.texts[name]

    @property
    def evidence(self) -> dict[str, object]:
        return {
            "command": self.case.command,
            "input": self.inputs,
            "exit_code": self.code,
            "stderr": excerpt(self.stderr),
            "output": _text_or_note(self.data.get(self.case.main_output, b"")),
        }


@dataclass(frozen=True)
class Chain:
    """The suite's runs, with some sources `edited`. A run that no edit reaches is `original`'s."""

    suite: VerifySuite
    scratch: Scratch
    timeout: float
    edited: Mapping[str, str] = field(default_factory=dict)
    original: Chain | None = None
    runs: dict[str, ScriptRun] = field(default_factory=dict)

    def case(self, case_id: str) -> ScriptCase:
        return next(case for case in self.suite.cases if case.id == case_id)

    def with_source(self, source: str, text: str) -> Chain:
        return replace(self, edited={source: text}, original=self, runs={})

    def editable_text(self, source: str) -> str:
        """A document's text is only a reading of it, and cannot be written back."""
        if maker_of(source) and is_document(name := self._origin(source)[1]):
            raise NotText(f"{name} is not text, so it cannot be edited. Edit what it is made from.")
        return self.text_of(source)

    def text_of(self, source: str) -> str:
        if source in self.edited:
            return self.edited[source]
        if not maker_of(source):
            return read_text(self.suite.folder / source)
        maker, name = self._origin(source)
        return self.good_run(maker).text(name)

    def run(self, case: ScriptCase) -> ScriptRun:
        if case.id not in self.runs:
            made, original = self._made_inputs(case), self.original
            if original and made == original._made_inputs(case):
                self.runs[case.id] = original.run(case)
            else:
                self.runs[case.id] = self._run_afresh(case, made)
        return self.runs[case.id]

    def good_run(self, case: ScriptCase) -> ScriptRun:
        run = self.run(case)
        if run.fault and self.original:
            raise AissertError(run.fault)
        if run.flaw or run.fault:
            raise Blocked(f"{case.id} gave no output: {run.flaw or run.fault}")
        return run

    def subject(self, run: ScriptRun, checks: Sequence[Check]) -> Subject:
        """The run's output, with the other outputs and edited files that the checks name."""
        named = list(sources_of(checks))
        files = {s: self.text_of(s) for s in named if self._is_made(s)}
        files |= {name: run.text(name) for name in named if name in run.data}
        for maker in filter(maker_of, named):  # so that a check can tell its kind by its name
            files[f"@{maker_of(maker)}/{self._origin(maker)[1]}"] = files[maker]
        files |= {name: text for name, text in run.texts.items() if name}
        text = "" if all(check.file for check in checks) else run.text()
        return Subject(text, self.suite.folder, files, timeout=self.timeout)

    def _is_made(self, source: str) -> bool:
        return source in self.edited or bool(maker_of(source))

    def _origin(self, source: str) -> tuple[ScriptCase, str]:
        maker = self.case(maker_of(source))
        return maker, source.partition("/")[2] or maker.main_output

    def _made_inputs(self, case: ScriptCase) -> dict[str, bytes]:
        return {s: self._bytes_of(s) for s in case.inputs.values() if self._is_made(s)}

    def _bytes_of(self, source: str) -> bytes:
        if source in self.edited:
            return utf8(self.edited[source])
        maker, name = self._origin(source)
        return self.good_run(maker).data[name]

    def _place(self, name: str, source: str, made: Mapping[str, bytes]) -> str:
        """Where an input lies in the copy. An earlier case's output gets a fit suffix."""
        if not maker_of(source):
            return source
        suffix = Path(self._origin(source)[1]).suffix
        suffix = suffix or (".json" if made[source].lstrip()[:1] in (b"{", b"[") else ".txt")
        return f"{_HANDED_OVER}/{re.sub(r'[^A-Za-z0-9_-]', '_', name)}{suffix}"

    def _run_afresh(self, case: ScriptCase, made: Mapping[str, bytes]) -> ScriptRun:
        with self.scratch.copy() as folder:
            for name in set(case.outputs) - set(case.inputs.values()):
                (folder / name).unlink(missing_ok=True)  # an old copy must not pass for the output
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            places = {name: self._place(name, source, made) for name, source in case.inputs.items()}
            inputs = {}
            for name, source in case.inputs.items():
                if source in made:
                    write(folder / places[name], made[source])
                inputs[source] = _text_or_note((folder / places[name]).read_bytes())
            piped = INPUT in places and not case.has_placeholder(INPUT)
            stdin = (folder / places[INPUT]).read_bytes() if piped else b""
            places.update({OUTPUT: case.main_output} if case.outputs else {})
            words = [_PLACEHOLDER.sub(lambda m: places.get(m[1], m[0]), w) for w in case.command]
            return self._execute(ScriptRun(case, inputs), words, stdin, folder)

    def _execute(self, run: ScriptRun, words: list[str], stdin: bytes, folder: Path) -> ScriptRun:
        if words[0] in ("python", "python3") and not shutil.which(words[0]):
            words[0] = sys.executable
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


def _text_or_note(data: bytes) -> str:
    """The data as text for a replay file, or its size if it is binary."""
    try:
        return decode(data, "")
    except AissertError:
        return f"({len(data):,} bytes that are not text)"


def _collect(run: ScriptRun, done: Finished, folder: Path) -> ScriptRun:
    if done.code:
        return replace(run, flaw=f"exited with {done.code}: {excerpt(run.stderr) or 'no message'}")
    if lacking := [name for name in run.case.outputs if not (folder / name).is_file()]:
        return replace(run, flaw=f"exited with 0, but did not write {', '.join(lacking)}")
    data = {name: (folder / name).read_bytes() for name in run.case.outputs} or {"": done.stdout}
    texts, problems = {}, {}
    for name in data:
        try:
            texts[name] = text_of(data[name], name)
        except AissertError as error:
            problems[name] = error
    if not (texts or run.case.outputs):
        return replace(run, flaw="what it printed is not text, or mixes encodings")
    return replace(run, data=data, texts=texts, problems=problems)
