"""Finds the cases of a trigger set, whatever holds them in its file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...core.files import shown
from ...formats.jsonfile import read_json, read_json_lines
from ...formats.table import read_table
from ...formats.yamlfile import read_yaml

INPUTS = ("query", "prompt", "question", "task")


class Record:
    def __init__(self, data: dict[str, Any], place: str = "") -> None:
        self.rest, self.place = dict(data), place

    def has(self, name: str) -> bool:
        return name in self.rest

    def take(self, *names: str) -> Any:
        return next((self.rest.pop(n) for n in names if self.rest.get(n) not in (None, "")), None)


@dataclass(frozen=True)
class Document:
    cases: list[tuple[str, Any]]
    head: Record
    is_table: bool = False


def read_document(path: Path) -> Document:
    where, suffix, problems = shown(path), path.suffix.lower(), list[str]()
    if suffix in (".csv", ".tsv"):
        rows = read_table(path, (*INPUTS, "should_trigger", "expected_skill")).rows
        return Document([(f"{where}: line {r.line}", r.cells) for r in rows], Record({}), True)
    if suffix == ".jsonl":
        lines = list(read_json_lines(path, problems))
        if problems:
            raise AissertError(*problems)
        return Document(lines, Record({}))
    value = read_yaml(path) if suffix in (".yaml", ".yml") else read_json(path)
    head = Record(value if isinstance(value, dict) else {"cases": value})
    if not isinstance(cases := head.take("cases", "evals", "queries"), list):
        raise AissertError(f'{where}: holds no list of cases. Give one, bare or under "cases".')
    return Document([(f"{where}: case {n}", case) for n, case in enumerate(cases, 1)], head)
