"""Finds the cases in a JSON, JSON Lines, YAML or CSV file, whatever holds them there."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import AissertError
from ..core.files import shown
from .fields import describe
from .jsonfile import parse_json, read_json_lines
from .table import fold_name, parse_table
from .text import read_text
from .yamlfile import parse_yaml

INPUTS = ("prompt", "user_input", "question", "input", "task", "query", "request")
ANSWERS = (
    *("ground_truth", "reference", "expected_output", "ground_truths"),
    *("expected", "expected_answer", "reference_answer"),
)
_YAML, _LINES = (".yaml", ".yml"), (".jsonl", ".ndjson")
SUFFIXES = (".json", ".csv", ".tsv", ".xlsx", *_LINES, *_YAML)
_CONTAINERS = (
    *("evals", "cases", "tests", "test_cases", "goldens"),
    *("samples", "examples", "data", "queries"),
)
NAME_THE_INPUT = "Or say which holds the input, with --input-column NAME."
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_LIST = re.compile(rf"\[\s*(?:(?:{_STRING})\s*(?:,\s*)?)*\]")


@dataclass(frozen=True)
class Columns:
    """The user's own names for the input and answer columns, if any.

    With `outputs_are_good`, a column of outputs may stand as the answers.
    """

    input: str = ""
    answer: str = ""
    outputs_are_good: bool = False
    mend: str = NAME_THE_INPUT

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.input,) if self.input else INPUTS


class Record:
    """An object whose keys are taken one by one, so that those left over can be reported."""

    def __init__(self, data: Mapping[str, Any], place: str = "", is_row: bool = False) -> None:
        self.data, self.place, self.is_row = data, place, is_row
        self.rest = {key: value for key, value in data.items() if _is_filled(value)}
        self._spellings = {fold_name(key): key for key in reversed(self.rest)}
        self._names = set(map(fold_name, data))

    def has(self, *names: str) -> bool:
        """Whether it has one of these keys, even with nothing under it."""
        return not self._names.isdisjoint(map(fold_name, names))

    def take(self, *names: str) -> Any:
        """The value of the first of these keys that holds anything, or None."""
        for name in names:
            if (key := self._spellings.get(fold_name(name))) in self.rest:
                return self.rest.pop(key or "")
        return None

    def take_list(self, name: str, separator: str | None = "\n") -> list[Any]:
        """Take a key's value as a list. A table's cell may be a list literal, or a joined list."""
        value = self.take(name)
        if self.is_row and isinstance(value, str):
            parts = value.split(separator) if separator else [value]
            value = _literal(value) if _LIST.fullmatch(value) else parts
        return list(filter(_is_filled, value if isinstance(value, list) else [value]))


def _is_filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value not in (None, [], {})


def _literal(cell: str) -> list[str]:
    """The strings of a list literal in a cell.

    They are read one by one, since NumPy prints no commas and Python would join them.
    """
    with suppress(AissertError):  # JSON has escapes that Python reads otherwise
        return list(parse_json(cell, ""))
    with suppress(SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of unknown escapes
        return [ast.literal_eval(text) for text in re.findall(_STRING, cell)]
    return [cell]


@dataclass(frozen=True)
class Document:
    """A file of cases. `cases` are (place, value) pairs, and `head` has the keys beside them."""

    cases: list[tuple[str, Any]]
    head: Record = field(default_factory=lambda: Record({}))
    is_table: bool = False
    warnings: tuple[str, ...] = ()


def read_document(
    path: Path, columns: Columns, prepared: Callable[[Any], Any] = lambda value: value
) -> Document:
    """`prepared` may change a JSON or YAML file's value before its cases are looked for."""
    where, suffix = shown(path), path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise AissertError(f"{where}: is a workbook. Save the sheet as CSV, and give that.")
    text = read_text(path)
    if suffix in _YAML:
        return _unpacked(prepared(parse_yaml(text, where)), where, columns)
    if suffix in (".csv", ".tsv") or not (suffix in SUFFIXES or re.match(r"\s*[\[{]", text)):
        headings = (*columns.inputs, "__expected", "__expected1", "scenario")
        sheet = parse_table(text, where, headings, "" if columns.input else columns.mend)
        rows = [(f"{where}: line {row.line}", row.cells) for row in sheet.rows]
        return Document(rows, is_table=True, warnings=sheet.warnings)
    try:
        return _unpacked(
            prepared(parse_json(text, where)), where, columns, is_line=suffix in _LINES
        )
    except AissertError:
        if not (suffix in _LINES or re.match(r"\s*\{.*\}\s*\n\{", text)):
            raise
    problems: list[str] = []
    cases = list(read_json_lines(path, problems))
    if problems:
        raise AissertError(*problems)
    return Document(cases)


def _unpacked(value: Any, where: str, named: Columns, is_line: bool = False) -> Document:
    if isinstance(value, list):
        return Document(_numbered(value, where))
    head = Record(value if isinstance(value, dict) else {})
    if head.has(*named.inputs, "vars", "scenario"):
        columns = list(value.values())
        if not is_line and all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
            return Document(_numbered(list(_rows(value)), where))
        return Document([(where, value)])
    cases = head.take(*_CONTAINERS)
    if not isinstance(cases, list):
        cause = "holds no list of cases" if cases is None else f"has {describe(cases)} for cases"
        raise AissertError(
            f'{where}: {cause}. Give a file with a list, bare or under "evals", "cases" or "tests".'
        )
    return Document(_numbered(cases, where), head)


def _rows(columns: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row)) for row in zip(*columns.values()))


def _numbered(cases: list[Any], where: str) -> list[tuple[str, Any]]:
    return [(f"{where}: case {number}", case) for number, case in enumerate(cases, 1)]
