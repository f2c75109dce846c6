"""`calls.jsonl`: every call's outcome, on disk before anything uses it."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..core.errors import AissertError
from ..core.evidence import Evidence
from ..core.files import shown, sync_folder
from ..core.request import Slot, Usage

FILE = "calls.jsonl"

ACCEPTED = "accepted"  # the job's answer
REJECTED = "rejected"  # one of the job's attempts is spent, and it will be asked again
BUSY = "busy"  # the service turned the call away, which costs the job no attempt
FAILED = "failed"  # the job's last attempt


@dataclass(frozen=True)
class Call:
    """One attempt. `text` is the reply as it came, or None if none did."""

    slot: Slot
    key: str
    status: str
    text: str | None
    problem: str | None
    model: str | None
    usage: Usage
    seconds: float | None
    at: float
    notes: tuple[str, ...] = ()
    evidence: Evidence | None = None


class Ledger:
    """The calls of one run. Only the holder of the folder's lock may add to it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
        self.calls: list[Call] = []
        self._ends: dict[tuple[Slot, str], Call] = {}
        self._rejected: dict[str, list[Call]] = defaultdict(list)
        self._slots: dict[str, Slot] = {}
        self._sound_bytes = 0
        self._line_open = self._folder_synced = False
        if self.path.exists():
            self._load()

    def end(self, slot: Slot, key: str) -> Call | None:
        """The call that ended this job, accepted or failed."""
        return self._ends.get((slot, key))

    def rejected(self, key: str) -> list[Call]:
        return self._rejected.get(key, [])

    def add(self, *calls: Call) -> None:
        """Calls that are added together wait for the disk once."""
        if calls:
            self._append(map(_line, calls))
        for call in calls:
            self._note(call)

    def reopen(self, keys: Iterable[str]) -> None:
        """Have these jobs asked afresh. Their calls stay on file."""
        if reopened := sorted(set(keys)):
            self._append([{"reopen": reopened}])
            self._forget(reopened)

    def _note(self, call: Call) -> None:
        self.calls.append(call)
        self._slots[call.key] = call.slot
        if call.status == REJECTED:
            self._rejected[call.key].append(call)
        elif call.status != BUSY:
            self._ends[call.slot, call.key] = call

    def _forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._rejected.pop(key, None)
            if key in self._slots:
                self._ends.pop((self._slots[key], key), None)

    def _append(self, lines: Iterable[dict[str, Any]]) -> None:
        data = b"\n" * self._line_open
        data += "".join(f"{json.dumps(line)}\n" for line in lines).encode("ascii")
        try:
            with self.path.open("ab") as file:
                if file.tell() != self._sound_bytes:
                    file.truncate(self._sound_bytes)  # drops a torn last line
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if not self._folder_synced:  # replies are no use without the settings beside them
                sync_folder(self.path.parent)
        except OSError as error:
            raise AissertError(
                f"{shown(self.path)}: cannot be written ({error.strerror}). "
                "Free some space, or check its permissions."
            ) from None
        self._sound_bytes += len(data)
        self._line_open, self._folder_synced = False, True

    def _load(self) -> None:
        with self.path.open("rb") as file:
            for number, raw in enumerate(file, 1):
                try:
                    if raw.strip():
                        self._read(json.loads(raw))
                except (ValueError, KeyError, TypeError, RecursionError):
                    if not file.read().strip():
                        return
                    raise AissertError(
                        f"{shown(self.path)}: line {number}: is damaged. Restore the file, "
                        "or delete that line and run again to repeat its call."
                    ) from None
                self._sound_bytes += len(raw)
                self._line_open = not raw.endswith(b"\n")

    def _read(self, line: dict[str, Any]) -> None:
        if "reopen" in line:
            self._forget(line["reopen"])
            return
        if line["status"] not in (ACCEPTED, REJECTED, BUSY, FAILED):
            raise ValueError("status")
        if line["status"] == ACCEPTED and not isinstance(line["text"], str):
            raise ValueError("text")
        usage = line["usage"]
        self._note(
            Call(
                slot=Slot(line["case"], line["iteration"], line["role"], line["repeat"]),
                key=line["key"],
                status=line["status"],
                text=line["text"],
                problem=line["problem"],
                model=line["model"],
                usage=Usage(usage["input_tokens"], usage["output_tokens"], usage["cost_usd"]),
                seconds=line["seconds"],
                at=float(line["at"]),
                notes=tuple(line.get("notes", ())),
                evidence=Evidence.from_json(line["trace"]) if line.get("trace") else None,
            )
        )


def _line(call: Call) -> dict[str, Any]:
    line = asdict(replace(call, evidence=None))
    del line["evidence"]
    return {**line.pop("slot"), **line, "trace": call.evidence and call.evidence.to_json()}
