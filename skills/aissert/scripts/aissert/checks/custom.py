"""A domain's own rule, as `file.py:function`. It runs in a child process, under a time-out."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import AissertError, NoAnswer
from ..core.files import to_json
from ..core.process import Children
from ..core.secrets import excerpt
from ..formats.fields import Fields, describe
from .subject import CheckResult, Subject, inner_path, read_file_names
from .values import listed

_CALLER = Path(__file__).with_name("custom_caller.py")
_UNUSABLE = 86  # as in that program, whose imports would slow every command


@dataclass(frozen=True)
class Custom:
    """A check that calls the user's function with the output and each source, parsed if JSON."""

    function: str
    sources: tuple[str, ...] = ()

    @classmethod
    def parse(cls, fields: Fields) -> Custom:
        function = fields.text("function", True)
        file, _, name = function.rpartition(":")
        if function and not (file.endswith(".py") and name.isidentifier()):
            fields.fail("function", f'is {describe(function)}. Write it as "file.py:function".')
        inner_path(fields, "function", file)
        return cls(function, read_file_names(fields, "sources"))

    def claim(self) -> tuple[str, str]:
        return "", f"satisfy {self.function}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        file, _, name = self.function.rpartition(":")
        script = str(subject.locate(file).resolve())
        command = [sys.executable, "-B", str(_CALLER), script, name]
        arguments = [subject.content, *(subject.open(name).content for name in self.sources)]
        done = Children().run(command, to_json(arguments), subject.timeout, subject.folder)
        if done.timed_out:
            raise NoAnswer(f"{self.function} did not end within {subject.timeout:g} s. Mend it.")
        said = excerpt(done.complaint.strip().rpartition("\n")[2])
        if done.code == _UNUSABLE:
            raise NoAnswer(f"{self.function} cannot be used: {said}. Mend it.")
        if done.code < 0:
            raise NoAnswer(f"{self.function} was killed by signal {-done.code}. Run again.")
        if done.code or not done.stdout:
            raise AissertError(f"{self.function} broke: {said or 'it gave no answer'}")
        faults = listed(json.loads(done.stdout))
        yield CheckResult(not faults, faults or f"{self.function} found no fault")
