"""Reads a recording: one line of answers for each case."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from ...core.errors import AissertError, collecting
from ...core.files import shown
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import json_lines, parse_json
from ...formats.text import read_text
from .answers import Decision, read_answers
from .load import raise_errors
from .pack import Pack


@dataclass(frozen=True)
class RecordedCase:
    """One line of a recording, parsed. `text` is the line as it stands in the file."""

    case: str
    text: str
    model: str
    latency_ms: Fraction | None
    input_tokens: Fraction | None
    output_tokens: Fraction | None
    decisions: Mapping[str, Decision]
    error: str


Predictions = Mapping[str, RecordedCase]


def read_recording(path: Path, pack: Pack) -> Predictions:
    if not path.exists():
        beside = pack.folder / path.name
        mend = f"Did you mean {shown(beside)}?" if beside.is_file() else "`pack record` writes one."
        raise AissertError(f"{shown(path)}: no such recording. {mend}")
    return parse_recording(read_text(path), shown(path), pack)


def parse_recording(text: str, file: str, pack: Pack) -> dict[str, RecordedCase]:
    diagnostics = Diagnostics()
    lines: dict[str, RecordedCase] = {}
    for number, raw in json_lines(text, file):
        with collecting(diagnostics.errors):
            fields = Fields(parse_json(raw, file, number), f"{file}: line {number}", diagnostics)
            line = _read_line(fields, raw, pack)
            if line.case and lines.setdefault(line.case, line) is not line:
                fields.fail("case_id", f'"{line.case}" is given twice. Keep one line.')
    raise_errors(diagnostics)
    return lines


def _read_line(fields: Fields, text: str, pack: Pack) -> RecordedCase:
    usage, error = fields.object("usage"), str(fields.data.get("error") or "")
    return RecordedCase(
        case=fields.text("case_id", True),
        text=text,
        model=fields.text("model"),
        latency_ms=fields.amount("latency_ms"),
        input_tokens=usage.amount("input_tokens"),
        output_tokens=usage.amount("output_tokens"),
        decisions={} if error else read_answers(fields.object("answers"), pack.questions),
        error=error or ("" if fields.has("answers") else "no answers"),
    )


def is_whole(line: RecordedCase | None, pack: Pack) -> bool:
    return line is not None and len(line.decisions) == len(pack.questions)
