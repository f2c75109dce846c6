"""Follows what a promptfoo file points to: `$ref`, `file://`, and tests in other files."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...core.errors import AissertError
from ...core.files import shown
from ...formats.jsonfile import MAX_DEPTH, read_json
from ...formats.records import Columns, Document, Record, read_document
from ...formats.table import parse_table
from ...formats.text import read_text
from ...formats.yamlfile import read_yaml
from .draft import Unmappable, quoted

FILE = "file://"
_CODE = re.compile(r"(?i)\.(?:[cm]?[jt]s|py|rb)(?::[\w.]+)?$|^(?:package|exec):")
_MOST_VALUES = 1_000_000


@dataclass(frozen=True)
class Entry:
    """A case, and the folder that its own paths start at."""

    place: str
    value: Any
    is_row: bool
    folder: Path


def is_link(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


class LinkedFiles:
    """Reads what one file links to, inside its repository. `read` are the files so far."""

    def __init__(self, file: Path) -> None:
        self.read, self.folder = [file], file.parent
        above = file.resolve().parents
        tops = (folder for folder in above if (folder / ".git").exists())
        self._top = next(tops, above[0].parent)
        self._values = 0

    def paths(self, link: str, folder: Path) -> list[Path]:
        name = link.removeprefix(FILE).replace("\\", "/")
        if _CODE.search(name):
            raise Unmappable("runs code")
        if "://" in name or "\0" in name:
            raise Unmappable("is not a file on this machine")
        for start in dict.fromkeys((folder, self.folder)):
            pattern = Path(glob.escape(str(start)), name)
            found = glob.glob(glob.escape(str(start / name))) or glob.glob(
                str(pattern), recursive=True
            )
            if paths := [path for path in map(Path, sorted(found)) if path.is_file()]:
                if not all(path.resolve().is_relative_to(self._top) for path in paths):
                    raise Unmappable("names a file outside the project")
                self.read += paths
                return paths
        raise Unmappable("names a file that is not there")

    def text(self, path: Path) -> str:
        try:
            return read_text(path).strip()
        except AissertError:
            raise Unmappable("names a file that is not text") from None

    def value(self, given: Any, folder: Path) -> Any:
        """What a link holds: data if it is JSON or YAML, else text. Any other value is itself."""
        if not is_link(given):
            return given
        path, *others = self.paths(given, folder)
        if others:
            raise Unmappable("names several files")
        return self.data(path)

    def data(self, path: Path) -> Any:
        suffix = path.suffix.lower()
        if suffix not in (".json", ".yaml", ".yml"):
            return self.text(path)
        return self.followed(read_json(path) if suffix == ".json" else read_yaml(path), path)

    def followed(self, root: Any, file: Path) -> Any:
        """With each `$ref` replaced. One that leads nowhere, or back to itself, stays."""
        return self._follow(root, root, file, (), 0)

    def _follow(self, value: Any, root: Any, file: Path, trail: tuple[str, ...], depth: int) -> Any:
        self._values += bool(trail)
        if self._values > _MOST_VALUES or depth > 2 * MAX_DEPTH:
            raise AissertError(f"{shown(file)}: its $refs make too much data. Write it out.")
        if isinstance(value, list):
            return [self._follow(member, root, file, trail, depth + 1) for member in value]
        if not isinstance(value, dict):
            return value
        own = {k: self._follow(v, root, file, trail, depth + 1) for k, v in value.items()}
        ref = value.get("$ref")
        if isinstance(ref, str) and f"{file}{ref}" not in trail:
            with suppress(LookupError, Unmappable):
                trail, (name, _, pointer) = (*trail, f"{file}{ref}"), ref.partition("#")
                if name:
                    file = self.paths(name, file.parent)[0]
                    root = read_json(file) if file.suffix == ".json" else read_yaml(file)
                found = self._follow(_pointed(root, pointer), root, file, trail, depth + 1)
                del own["$ref"]
                return found | own if isinstance(found, dict) else found
        return own

    def document(self, path: Path, columns: Columns) -> Document:
        return read_document(path, columns, lambda value: _with_a_list(self.followed(value, path)))

    def entries(self, document: Document, columns: Columns, notes: list[str]) -> Iterator[Entry]:
        """The document's cases, with those of other files in the place of their names."""
        are_paths = document.head.has("tests")
        for place, value in document.cases:
            link = value["path"] if isinstance(value, dict) and "path" in value else value
            if not (is_link(link) or (are_paths and isinstance(link, str))):
                yield Entry(place, value, document.is_table, self.folder)
                continue
            try:
                paths = self.paths(link, self.folder)
            except Unmappable as cause:
                notes.append(f"{place}: {quoted(link)} {cause}, and its cases are left out.")
                continue
            for path in paths:
                is_table = path.suffix.lower() in (".csv", ".tsv")
                inner = _rows(path) if is_table else self.document(path, columns)
                notes += inner.warnings
                yield from (Entry(*case, is_table, path.parent) for case in inner.cases)


def _pointed(root: Any, pointer: str) -> Any:
    for step in unquote(pointer).split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(root, list) and key.isdecimal():
            root = root[int(key)]
        elif isinstance(root, dict):
            root = root[key]
        else:
            raise LookupError(key)
    return root


def _with_a_list(value: Any) -> Any:
    """A config with its tests as one list. A scenario has each test under each of its configs."""
    if not (isinstance(value, dict) and value.keys() & {"tests", "scenarios"}):
        return value
    config, rest = Record(value), list[Any]()
    tests = config.take_list("tests")
    for given in config.take_list("scenarios"):
        scenario = Record(given if isinstance(given, dict) else {})
        bases, own = scenario.take_list("config"), scenario.take_list("tests") or [{}]
        if bases and all(isinstance(part, dict) for part in (*bases, *own)):
            tests += (_on_top(base, test) for base in bases for test in own)
        else:
            rest.append(given)
    return {**value, "tests": tests, "scenarios": rest} if tests else value


def _on_top(base: dict[str, Any], test: dict[str, Any]) -> dict[str, Any]:
    merged = base | test
    for key in base.keys() & test.keys() & {"vars", "options", "assert"}:
        if isinstance(base[key], dict) and isinstance(test[key], dict):
            merged[key] = base[key] | test[key]
        elif isinstance(base[key], list) and isinstance(test[key], list):
            merged[key] = base[key] + test[key]
    return merged


def _rows(path: Path) -> Document:
    """promptfoo takes any names for a table's columns."""
    text, where = read_text(path), shown(path)
    first = re.split(r"[,;\t]", text.strip().partition("\n")[0])
    names = filter(None, (name.strip(' "') for name in first))
    sheet = parse_table(text, where, ["__expected", "__expected1", *names])
    rows = [(f"{where}: line {row.line}", row.cells) for row in sheet.rows]
    return Document(rows, is_table=True, warnings=sheet.warnings)
