"""CSV and TSV, as spreadsheets save them and people type them."""

from __future__ import annotations

import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ..core.errors import AissertError

_DELIMITERS = ",;\t|"
_HINT = re.compile(r'\s*"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_ROWS_TO_HEADER = 50


@dataclass(frozen=True)
class Row:
    """One row, which starts at `line`. `cells` has every column, trimmed."""

    line: int
    cells: Mapping[str, str]


@dataclass(frozen=True)
class Sheet:
    """A parsed table. A recognised column has the caller's spelling, and any other the file's.

    `warnings` tell of rows above the header that may be more than a title.
    """

    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Header:
    delimiter: str
    line: int
    names: tuple[str, ...]
    rank: tuple[bool, int, int]


def parse_table(text: str, where: str, known: Collection[str], mend: str = "") -> Sheet:
    """The rows under the header, which is the first row that names a `known` column.

    `mend` is the caller's own advice for a file that has no such row.
    """
    delimiters = _DELIMITERS
    if text.lstrip().startswith("```"):  # pasted from a chat
        text = text.rstrip().removesuffix("```")
    if hint := _HINT.match(text):
        delimiters, text = hint[1], "\n" * hint[0].count("\n") + text[hint.end() :]
    spellings = {fold_name(name): name for name in known}
    header = _find_header(text, where, delimiters, spellings)
    if header is None:
        raise AissertError(
            f"{where}: has no header row in its first {_ROWS_TO_HEADER} lines. Name its columns, "
            f"with at least one of: {', '.join(islice(known, 20))}. {mend}".rstrip()
        )
    columns = tuple(filter(None, header.names))
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise AissertError(
            f'{where}: line {header.line}: the column "{twice[0]}" is given twice. Keep one.'
        )
    *above, body = text.split("\n", header.line - 1)
    is_markdown = header.delimiter == "|" and body.lstrip().startswith("|")
    read = _markdown_records if is_markdown else _records
    rows = [
        _row(header, line, cells, where)
        for line, cells in read(body, where, header.delimiter, header.line)
        if _names(cells, spellings) != header.names  # pasted tables repeat it
    ]
    widths = (sum(map(bool, map(str.strip, line.split(header.delimiter)))) for line in above)
    warning = (
        f"{where}: line {header.line}: is taken as the header, and all above it is left out. "
        f'If the header is higher up, call a column there "{next(iter(known))}". {mend}'
    )
    may_be_higher = 1 < len(columns) <= max(widths, default=0)
    return Sheet(columns, tuple(rows), (warning.rstrip(),) if may_be_higher else ())


def fold_name(name: str) -> str:
    """A column's name in one form for "Ground Truth", "ground_truth" and "groundTruth"."""
    return re.sub(r"(?<=[^\W_])[\s_-]+", "", name.strip().casefold())


def _names(cells: list[str], spellings: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        spellings.get(fold_name(cell), cell) if len(cell) < 200 else cell for cell in cells
    )


def _records(text: str, where: str, delimiter: str, line: int) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with its line; `text` starts at `line`.

    The csv module would refuse padding after a quote, or else let a stray quote swallow rows.
    """
    stop = re.escape(delimiter)
    cell = re.compile(rf'(?: *"([^"]*(?:""[^"]*)*)" *|(?! *")([^{stop}\n]*))({stop}|\n|\Z)')
    at = 0
    while at < len(text):
        start, ending = at, delimiter
        cells: list[str] = []
        while ending == delimiter:
            match = cell.match(text, at)
            if not match:
                line += text.count("\n", start, at)
                raise AissertError(
                    f"{where}: line {line}: a quoted cell has no closing quote, or goes on after "
                    'it. Quote the whole cell, and double each quote inside it ("").'
                )
            cells.append((match[2] if match[1] is None else match[1].replace('""', '"')).strip())
            at, ending = match.end(), match[3]
        if any(cells):
            yield line, cells
        line += text.count("\n", start, at)


def _markdown_records(text: str, _: str, pipe: str, line: int) -> Iterator[tuple[int, list[str]]]:
    """The rows of a Markdown table, one to a line, without the rule under the header."""
    for number, row in enumerate(text.split("\n"), line):
        cells = [cell.strip().replace("\\|", pipe) for cell in re.split(r"(?<!\\)\|", row)]
        if not all(re.fullmatch(r"(?::?-+:?)?", cell) for cell in cells):
            yield number, cells


def _find_header(
    text: str, where: str, delimiters: str, spellings: Mapping[str, str]
) -> _Header | None:
    top = list(islice(io.StringIO(text), _ROWS_TO_HEADER))
    found = []
    for delimiter in delimiters:
        for line, content in enumerate(top, 1):
            with suppress(AissertError, StopIteration):
                names = _names(next(_records(content, where, delimiter, 1))[1], spellings)
                if hits := sum(name in spellings.values() for name in names):
                    # A title may be a column's name, but it stands alone on its line.
                    rank = (sum(map(bool, names)) > 1, -line, hits)
                    found.append(_Header(delimiter, line, names, rank))
    if not found:
        return None
    best = max(found, key=lambda header: header.rank)
    if any(other.rank == best.rank and other.names != best.names for other in found):
        raise AissertError(
            f"{where}: line {best.line}: the header splits at more than one separator. "
            'Add a first line such as "sep=;" to say which.'
        )
    return best


def _row(header: _Header, line: int, cells: list[str], where: str) -> Row:
    for index, cell in enumerate(cells):
        if cell and not any(header.names[index : index + 1]):
            raise AissertError(
                f"{where}: line {line}: cell {index + 1} has no column name above it. "
                f"Name the column, or quote the cell that holds {header.delimiter!r}."
            )
    padded = cells + [""] * len(header.names)
    return Row(line, {name: cell for name, cell in zip(header.names, padded) if name})
