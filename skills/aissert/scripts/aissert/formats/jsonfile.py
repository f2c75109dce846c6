"""JSON read strictly: decimals stay exact, and nothing ambiguous is guessed at."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..core.errors import AissertError, collecting
from ..core.files import shown
from .text import read_text

MAX_DEPTH = 100
_MAX_DIGITS = 300
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"(\s*:)?|[][{}]|NaN|Infinity|\d[\d.eE+-]*')
_SLIPS = {
    r",\s*[]}]": "Remove the comma before the closing bracket.",
    r",?(?://|/\*|#)": "Remove the comment; JSON allows none.",
    r",?```": "Remove the code fence.",
    r",?['\u2018\u2019\u201c\u201d\u201e]": 'Use straight double quotes (").',
    r",?(?:True|False|None)\b": "Write true, false or null.",
    r"\n": 'Close the string, or write its line break as "\\n".',
    r"\\": "Double the backslash.",
}


class _Ambiguous(ValueError):
    """JSON that Python accepts but other readers may take differently, such as a repeated key."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise _Ambiguous("a key is given twice")
    return value


def _in_range(number: str) -> bool:
    exponent = number.lower().partition("e")[2]
    return len(number) <= _MAX_DIGITS and abs(int(exponent or 0)) + len(number) <= _MAX_DIGITS


def _decimal(number: str) -> Decimal:
    if number.lstrip("-")[0].isalpha() or not _in_range(number):
        raise _Ambiguous(f"{number[:20]} is not a usable number")
    return Decimal(number)


DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=_decimal,
    parse_constant=_decimal,
    parse_int=lambda number: int(_decimal(number)),
)


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), shown(path))


def read_json_lines(path: Path, problems: list[str]) -> Iterator[tuple[str, Any]]:
    """Each line's place and value. Lines that do not parse are added to `problems`."""
    file = shown(path)
    for number, line in json_lines(read_text(path), file):
        with collecting(problems):
            yield f"{file}: line {number}", parse_json(line, file, number)


def json_lines(text: str, file: str) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if lines and lines[0][1].strip() in ("[", "{"):
        raise AissertError(
            f"{file}: line {lines[0][0]}: spreads JSON over several lines. "
            "Write each object on one line, with no list around them."
        )
    return lines


def parse_json(text: str, where: str, first_line: int = 1) -> Any:
    if not text.strip():
        raise AissertError(f"{where}: is empty. It should hold JSON.")
    try:
        value = DECODER.decode(text)
        if text.count("[") + text.count("{") <= MAX_DEPTH or _depth(value) <= MAX_DEPTH:
            return value
        offset, cause = _find_fault(text)
    except json.JSONDecodeError as error:
        offset = error.pos
        cause = f"is not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno}). "
        cause += _mend(text, offset)
    except (_Ambiguous, RecursionError):
        offset, cause = _find_fault(text)
    line = first_line + text.count("\n", 0, offset)
    raise AissertError(f"{where}: line {line}: {cause}")


def _mend(text: str, offset: int) -> str:
    # Python 3.13 points at a trailing comma, and earlier ones at the bracket after it.
    after_comma = text[:offset].rstrip().endswith(",")
    rest = f",{text[offset:]}" if after_comma else text[offset:]
    mends = (mend for slip, mend in _SLIPS.items() if re.match(slip, rest))
    return next(mends, "Check the commas, quotes and brackets there.")


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [node for node in level if isinstance(node, (dict, list))]:
        depth += 1
        level = [
            child for node in level for child in (node.values() if isinstance(node, dict) else node)
        ]
    return depth


def _find_fault(text: str) -> tuple[int, str]:
    """The offset and the cause of a refusal, since the decoder's hooks are told no position."""
    open_keys: list[set[str]] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in "[{":
            open_keys.append(set())
            if len(open_keys) > MAX_DEPTH:
                return match.start(), f"nests more than {MAX_DEPTH} deep. Flatten it."
        elif token in "]}":
            open_keys.pop()
        elif match[1]:
            key = json.loads(token.removesuffix(match[1]))
            if key in open_keys[-1]:
                return match.start(), f'"{key}" is given twice. Keep one.'
            open_keys[-1].add(key)
        elif token[0] != '"' and (token.isalpha() or len(token) > _MAX_DIGITS or _huge(token)):
            return match.start(), f"{token[:20]} is not a usable number. Write a finite one."
    return 0, "cannot be read as JSON. Check its numbers and nesting."


def _huge(token: str) -> bool:
    return bool(re.fullmatch(r"[\d.]+([eE][+-]?\d+)?", token)) and not _in_range(token)
