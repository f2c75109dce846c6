"""`calls.jsonl`: every call with its request, on disk before anything uses it.

A line is a call, a large text that later calls refer to, or a list of keys to ask afresh.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import AissertError
from ..core.evidence import Evidence
from ..core.files import shown, sync_folder
from ..core.request import Request, Slot, Usage
from .exchange import ACCEPTED, BUSY, FAILED, LOST, REJECTED, SPLIT, Call, Exchange
from .requests import from_stored, to_stored
from .texts import Texts

FILE = "calls.jsonl"


class Ledger:
    """The calls of one run. Only the holder of the folder's lock may add to it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
        self.calls: list[Call] = []
        self._attempts: dict[str, list[Call]] = defaultdict(list)
        self._ends: dict[str, Call] = {}
        self._rejected: dict[str, list[Call]] = defaultdict(list)
        self._after: dict[str, Call] = {}  # in a conversation, by the identity of the call before
        self._unwritten: list[Call] = []
        self._texts = Texts()
        self._sound_bytes = 0
        self._line_open = self._folder_synced = False
        if self.path.exists():
            self._load()

    def __contains__(self, key: str) -> bool:
        """Whether a call was ever made for this key."""
        return key in self._attempts

    def end(self, key: str) -> Call | None:
        """The call that ended this request, with an answer or without."""
        return self._ends.get(key)

    def rejected(self, key: str) -> list[Call]:
        return self._rejected.get(key, [])

    def exchange(self, request: Request) -> Exchange:
        attempts = tuple(self._attempts.get(request.key, ()))
        return Exchange(request, self.end(request.key), attempts, self.path)

    def onwards(self, exchange: Exchange) -> Iterator[Exchange]:
        """It, and then the same with each later call of its conversation."""
        yield exchange
        call = exchange.call
        while call and (call := self._after.get(call.identity)):
            yield replace(exchange, call=call)

    def add(self, *calls: Call) -> None:
        """Write these calls, and any that were adopted. Together they wait for the disk once."""
        if unwritten := [*self._unwritten, *calls]:
            new: dict[str, str] = {}
            self._append([line for call in unwritten for line in self._lines(call, new)])
            self._texts.known.update(new)
            self._unwritten.clear()
        for call in calls:
            self._note(call)

    def adopt(self, request: Request, calls: Iterable[Call]) -> None:
        """Count another run's calls as made for this request. The next `add` writes them."""
        for call in calls:
            own = replace(call, slot=request.slot, key=request.key, request=request)
            self._unwritten.append(own)
            self._note(own)

    def reopen(self, keys: Iterable[str]) -> None:
        """Have these requests asked afresh. Their calls stay on file."""
        if reopened := sorted(set(keys)):
            self.add()
            self._append([{"reopen": reopened}])
            self.forget(reopened)

    def _note(self, call: Call) -> None:
        self.calls.append(call)
        self._attempts[call.key].append(call)
        if call.status == ACCEPTED and call.request and "after" in call.request.context:
            self._after[call.request.context["after"]] = call
        if call.status == REJECTED:
            self._rejected[call.key].append(call)
        elif call.status != BUSY:
            self._ends[call.key] = call

    def forget(self, keys: Iterable[str]) -> None:
        """As `reopen`, but only for as long as this process lasts."""
        for key in keys:
            self._rejected.pop(key, None)
            self._ends.pop(key, None)

    def _lines(self, call: Call, new: dict[str, str]) -> Iterator[dict[str, Any]]:
        """The call's line, after those of the texts that are neither on file nor in `new`."""
        line = {**vars(call.slot), **vars(call), "usage": vars(call.usage)}
        del line["slot"], line["evidence"]
        if not call.checked:
            del line["checked"]
        request = call.request and to_stored(call.request)
        trace = call.evidence and call.evidence.to_json()
        for name, record in (("trace", trace), ("request", request)):
            line[name], texts = self._texts.pack(record) if record else (None, {})
            yield from ({"hash": h, "text": text} for h, text in texts.items() if h not in new)
            new.update(texts)
        yield line

    def _append(self, lines: Iterable[dict[str, Any]]) -> None:
        data = b"\n" if self._line_open else b""
        data += "".join(f"{json.dumps(line, default=float)}\n" for line in lines).encode("ascii")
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
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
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
            self.forget(line["reopen"])
        elif "hash" in line:
            self._texts.known[line["hash"]] = line["text"]
        elif call := _call(line, self._texts):
            self._note(call)


def _call(line: dict[str, Any], texts: Texts) -> Call | None:
    """None if a text of its evidence is gone, so that the call is made again."""
    if line["status"] not in (ACCEPTED, REJECTED, BUSY, FAILED, LOST, SPLIT):
        raise ValueError("status")
    if line["status"] == ACCEPTED and not isinstance(line["text"], str):
        raise ValueError("text")
    trace, request = (_unpacked(line.get(name), texts) for name in ("trace", "request"))
    if line.get("trace") and not trace:
        return None
    place = (line["case"], line["iteration"], line["role"], line["repeat"])
    slot, usage = Slot(*place, line.get("variant", ""), line.get("grader", "")), line["usage"]
    return Call(
        slot=slot,
        key=line["key"],
        status=line["status"],
        text=line["text"],
        problem=line["problem"],
        model=line["model"],
        usage=Usage(usage["input_tokens"], usage["output_tokens"], usage["cost_usd"]),
        seconds=line["seconds"],
        at=float(line["at"]),
        notes=tuple(line.get("notes", ())),
        evidence=Evidence.from_json(trace) if trace else None,
        origin=line.get("origin", ""),
        checked=line.get("checked", {}),
        request=from_stored(slot, line["key"], request) if request else None,
    )


def _unpacked(record: dict[str, Any] | None, texts: Texts) -> dict[str, Any] | None:
    try:
        return texts.unpack(record) if record else None
    except KeyError:
        return None
