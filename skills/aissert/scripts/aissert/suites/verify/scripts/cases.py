"""A case of verify.json: a command, its inputs, and what must hold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ....checks.vocabulary import Check
from .edits import Edit

INPUT, OUTPUT = "input", "output"


@dataclass(frozen=True)
class Negative:
    """An edit that breaks the input `source`, which the script must then refuse."""

    id: str
    edit: Edit
    source: str
    stderr: str


@dataclass(frozen=True)
class OutputMutation:
    id: str
    edit: Edit
    caught_by: str


@dataclass(frozen=True)
class InputMutation:
    """An edit to the input `source`, which must show in the output of the case `at`."""

    id: str
    edit: Edit
    source: str
    at: str
    expect: tuple[Check, ...]


@dataclass(frozen=True)
class ScriptCase:
    """A command to run, and what must hold for its output: the first of `outputs`, or stdout.

    `inputs` maps a placeholder to a source: a file, or `@case` for an earlier case's output.
    """

    id: str
    skill: str
    command: tuple[str, ...]
    inputs: Mapping[str, str]
    outputs: tuple[str, ...]
    invariants: tuple[Check, ...]
    negatives: tuple[Negative, ...]
    mutations: tuple[OutputMutation | InputMutation, ...]

    @property
    def main_output(self) -> str:
        """The name of the first output file, or "" for stdout."""
        return next(iter(self.outputs), "")

    def has_placeholder(self, name: str) -> bool:
        return any(f"{{{name}}}" in word for word in self.command)


def maker_of(source: str) -> str:
    """The case whose output `source` is: "plan" for "@plan" and "@plan/out.csv"; else empty."""
    return source[1:].partition("/")[0] if source.startswith("@") else ""


def sources_of(checks: Sequence[Check]) -> Iterator[str]:
    """The files and outputs that these checks name."""
    for keys in (check.to_json() for check in checks):
        names = (*map(keys.get, ("file", "source", "schema")), *keys.get("sources", ()))
        yield from (name for name in names if isinstance(name, str))
        if "function" in keys:
            yield keys["function"].rpartition(":")[0]
