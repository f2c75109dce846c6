"""A file for each check that failed, from which that check alone can be run again."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.digest import digest
from ...core.files import relative, shown, to_json, write
from ...core.secrets import hide
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from .probes import ProbeResult

FOLDER = "replays"
_KIND = "verify-replay"
_SUFFIX = ".replay.json"
_LONGEST_TEXT = 100_000


@dataclass(frozen=True)
class Replay:
    id: str
    suite: Path
    verifier: str
    input_hash: str

    def had_other_input(self, check: ProbeResult) -> bool:
        now = _input_hash(check)
        return check.label.id == self.id and bool(now) and self.input_hash not in ("", now)


def _input_hash(check: ProbeResult) -> str:
    return digest(check.seen.evidence["input"]) if "input" in check.seen.evidence else ""


def remove_replays(run: Path) -> None:
    for path in (run / FOLDER).glob(f"*{_SUFFIX}"):
        path.unlink()


def write_replays(
    checks: Sequence[ProbeResult], run: Path, suite: Path, verifier: str
) -> dict[str, str]:
    """Write a file for each failed check. Returns their paths in the run folder, by check id."""
    names = {}
    for check in checks:
        label, seen = check.label, check.seen
        if seen.status not in ("pass", "skipped"):
            stem = re.sub(r"[^A-Za-z0-9]+", "-", label.id)[:80].strip("-")
            names[label.id] = f"{FOLDER}/{stem}-{digest(label.id)[:6]}{_SUFFIX}"
            record = {
                "schema_version": 1,
                "kind": _KIND,
                "id": label.id,
                "suite": relative(suite, run / FOLDER),
                "verifier": verifier,
                "status": seen.status,
                "expected": label.expected,
                "seen": seen.detail,
                "input": None,
                **_clipped(seen.evidence),
                "input_hash": _input_hash(check),
            }
            write(run / names[label.id], hide(to_json(record)))
    return names


def _clipped(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _clipped(member) for key, member in value.items()}
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return f"{value[:_LONGEST_TEXT]}... ({len(value):,} characters in all)"
    return value


def read_replay(path: Path, verifiers: Sequence[str]) -> Replay:
    fields = Fields(read_json(path), shown(path), Diagnostics())
    if fields.data.get("kind") != _KIND:
        fields.fail("", f"is not a replay file. Give one from a run's {FOLDER} folder.")
        fields.diagnostics.raise_errors()
    replay = Replay(
        id=fields.text("id", True),
        suite=path.parent / fields.text("suite", True),
        verifier=fields.choice("verifier", verifiers, True),
        input_hash=fields.text("input_hash"),
    )
    fields.diagnostics.raise_errors()
    return replay
