"""Checks on what an agent did: its workspace afterwards, and its tool calls."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..core.errors import AissertError
from ..core.evidence import Evidence, FileState, ToolUse
from ..formats.fields import Fields
from .globs import matches
from .patterns import search
from .subject import CheckResult, Subject, read_file_name
from .text_rules import read_pattern
from .values import bounds

_NOT_RUN = (126, 127)
# What interpreters, test runners and grep say of a script, a target or a file that is not there.
_NOTHING_TO_RUN = re.compile(
    r"can't open file '|python[\w.]*: (?:No module named|Error while finding module)"
    r"|MODULE_NOT_FOUND', requireStack: \[\]|sh: \d+: (?:cannot|Can't) open|Can't open perl script"
    r"|ruby\S*: No such file|Could not open input file|Missing script|No rule to make target"
    r"|no makefile found|file or directory not found: |grep: .*: No such file"
)


def _evidence(subject: Subject) -> Evidence:
    if subject.evidence is None:
        raise AissertError("there is no agent whose work this could check")
    return subject.evidence


@dataclass(frozen=True)
class FileExists:
    """Checks that a file exists. `path` may be a pattern, such as `out/*.csv`."""

    path: str

    @classmethod
    def parse(cls, fields: Fields) -> FileExists:
        return cls(read_file_name(fields, "path", True))

    def claim(self) -> tuple[str, str]:
        return self.path, "exist"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        found = [name for name, state in self._states(subject).items() if state.exists]
        yield CheckResult(bool(found), f"{found[0]} exists" if found else f"{self.path} is absent")

    def _states(self, subject: Subject) -> dict[str, FileState]:
        files = _evidence(subject).files.items()
        return {name: state for name, state in files if matches(name, self.path)}


@dataclass(frozen=True)
class FileAbsent(FileExists):
    def claim(self) -> tuple[str, str]:
        return self.path, "be absent"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        yield from (CheckResult(not seen.passed, seen.detail) for seen in super().test(subject))


@dataclass(frozen=True)
class FileUnchanged(FileExists):
    def claim(self) -> tuple[str, str]:
        return self.path, "be unchanged"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        if not (states := self._states(subject)):
            raise AissertError(f"{self.path} was never in the workspace")
        for name, state in states.items():
            yield CheckResult(
                not state.changed, f"{name} is {'changed' if state.changed else 'unchanged'}"
            )


@dataclass(frozen=True)
class CommandSucceeds:
    command: tuple[str, ...]

    @classmethod
    def parse(cls, fields: Fields) -> CommandSucceeds:
        if fields.data.get("command") in (None, []):
            fields.fail("command", 'is missing. Add a list such as ["python3", "check.py"].')
        return cls(fields.texts("command"))

    def claim(self) -> tuple[str, str]:
        return " ".join(self.command), "succeed"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        results = [
            result for result in _evidence(subject).commands if result.command == self.command
        ]
        if not results:
            raise AissertError("the command was not run")
        code, said = results[0].code, results[0].output
        if code in _NOT_RUN or (code and _NOTHING_TO_RUN.search(said)):
            raise AissertError(f"it could not be run, and exited with {code}: {said}")
        yield CheckResult(code == 0, f"it exited with {code}: {said}")


@dataclass(frozen=True)
class CallPattern:
    """A kind of call. `match` is a pattern for its path, command or arguments."""

    tool: str
    match: str = ""
    result_match: str = ""
    error: bool | None = None
    denied: bool | None = None

    @classmethod
    def parse(cls, fields: Fields) -> CallPattern:
        patterns = [read_pattern(fields, key, required=False) for key in ("match", "result_match")]
        states = (fields.get(key, bool, "true or false") for key in ("error", "denied"))
        return CallPattern(fields.text("tool", True), patterns[0], patterns[1], *states)

    @property
    def tool_name(self) -> str:
        """`Write(*)`, as a permission rule spells it, is any call of `Write`."""
        return re.sub(r"\(\*{1,2}\)$", "", self.tool.strip())

    @property
    def name(self) -> str:
        return f"{self.tool} {self.match}".strip()

    @property
    def ending(self) -> str:
        """How the call must have ended, in words that follow its name."""
        how = {True: " with {}", False: " without {}", None: ""}
        result = f" with a result that matches /{self.result_match}/" if self.result_match else ""
        return how[self.error].format("an error") + how[self.denied].format("a denial") + result

    def fits(self, call: ToolUse) -> bool:
        is_of_kind = self.error in (None, call.error) and self.denied in (None, call.denied)
        if not (is_of_kind and call.is_a(self.tool_name)):
            return False
        asked = (call.target, json.dumps(call.arguments, ensure_ascii=False))
        is_asked = any(search(self.match, text) is not None for text in asked)
        return is_asked and search(self.result_match, call.result) is not None


@dataclass(frozen=True)
class ToolCalled(CallPattern):
    """Checks how many calls fit."""

    min: int | None = None
    max: int | None = None

    @classmethod
    def parse(cls, fields: Fields) -> ToolCalled:
        least, most = fields.integer("min", 0), fields.integer("max", 0)
        if least is not None and most is not None and least > most:
            fields.fail("min", 'is above "max". Swap them.')
        if least == 0 and most is None:
            fields.fail("min", 'is 0, so the check cannot fail. Raise it, or add "max".')
        return cls(**vars(CallPattern.parse(fields)), min=least, max=most)

    def claim(self) -> tuple[str, str]:
        is_bounded = self.min is not None or self.max is not None
        times = f" {bounds(self.min, self.max)} times" if is_bounded else ""
        return self.name, f"be called{times}{self.ending}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        count = sum(map(self.fits, _evidence(subject).tool_calls))
        least = self.min if self.min is not None else int(self.max is None)
        fits = least <= count and (self.max is None or count <= self.max)
        yield CheckResult(
            fits, f"there {'was 1 such call' if count == 1 else f'were {count} such calls'}"
        )


@dataclass(frozen=True)
class ToolSequence:
    """Checks that calls which fit the steps occur in that order, whatever lies between them."""

    steps: tuple[CallPattern, ...]

    @classmethod
    def parse(cls, fields: Fields) -> ToolSequence:
        entries = fields.objects("steps", True)
        steps = tuple(map(CallPattern.parse, entries))
        for entry in entries:
            entry.warn_of_unknown_keys()
        return cls(steps)

    def claim(self) -> tuple[str, str]:
        return "the calls", f"include {', then '.join(s.name + s.ending for s in self.steps)}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        calls, places = enumerate(_evidence(subject).tool_calls, 1), list[str]()
        for number, step in enumerate(self.steps, 1):
            place = next((place for place, call in calls if step.fits(call)), None)
            if place is None:
                after = f" after call {places[-1]}, which fits step {number - 1}" if places else ""
                lack = f"step {number} ({step.name}{step.ending}) found no call{after}"
                yield CheckResult(False, lack)
                return
            places.append(str(place))
        yield CheckResult(True, f"the steps were calls {', '.join(places)}")


@dataclass(frozen=True)
class ToolOrder:
    """Checks that both tools were called, and the first `before` ahead of the first `after`."""

    before: str
    after: str
    before_match: str = ""
    after_match: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> ToolOrder:
        patterns = (
            read_pattern(fields, key, required=False) for key in ("before_match", "after_match")
        )
        return cls(fields.text("before", True), fields.text("after", True), *patterns)

    @property
    def calls(self) -> tuple[CallPattern, CallPattern]:
        return CallPattern(self.before, self.before_match), CallPattern(
            self.after, self.after_match
        )

    def claim(self) -> tuple[str, str]:
        return self.calls[0].name, f"come before {self.calls[1].name}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        calls, places = _evidence(subject).tool_calls, []
        for wanted in self.calls:
            place = next((n for n, call in enumerate(calls, 1) if wanted.fits(call)), None)
            if place is None:
                raise AissertError(f"{wanted.name} was never called")
            places.append(place)
        yield CheckResult(places[0] < places[1], f"they were calls {places[0]} and {places[1]}")


@dataclass(frozen=True)
class ReadAfterWrite:
    """Checks that each written file, or each that `path` matches, was read after its last write."""

    path: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> ReadAfterWrite:
        return cls(read_file_name(fields, "path"))

    def claim(self) -> tuple[str, str]:
        return self.path or "each written file", "be read after its last write"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        checked: dict[str, bool] = {}
        for call in _evidence(subject).tool_calls:
            if not call.error:
                checked |= {name: False for name in call.writes if matches(name, self.path or "*")}
                checked |= {name: True for name in call.reads if name in checked}
        if not checked:
            raise AissertError(f"{self.path or 'a file'} was never written")
        for name, was_read in checked.items():
            yield CheckResult(was_read, f"{name} was {'' if was_read else 'not '}read back")
