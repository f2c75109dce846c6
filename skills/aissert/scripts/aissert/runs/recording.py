"""A run as it is stored: `run.json` lists its requests, and `calls.jsonl` holds them with replies.

Scoring reads these two files, and never builds a request.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.digest import digest
from ..core.errors import AissertError
from ..core.files import relative, shown, to_json, write
from ..core.request import ModelRef, Request, Slot
from ..core.secrets import hide
from ..formats.fields import Diagnostics, Fields
from ..formats.jsonfile import parse_json
from ..formats.text import decode
from . import version1
from .exchange import Call, Exchange
from .folder import SETTINGS, is_run
from .ledger import Ledger
from .requests import from_stored, to_stored
from .texts import Texts

FORMAT = 2


@dataclass(frozen=True)
class Recording:
    """`settings` are what the suite of that `kind` needs for scoring, as JSON.

    `paths` lead to what the run was made from, such as the golden set. `calls` are all that the
    folder holds, also for requests that are no longer among its `exchanges`.
    """

    folder: Path
    kind: str
    settings: Mapping[str, Any]
    paths: Mapping[str, Path]
    exchanges: Sequence[Exchange] = ()
    calls: Sequence[Call] = ()

    def fields(self) -> Fields:
        return Fields(
            dict(self.settings), shown(self.folder / SETTINGS), Diagnostics(is_stored=True)
        )

    def existing(self, name: str) -> Path | None:
        """The path of that name, if it still leads anywhere."""
        path = self.paths.get(name)
        return path if path and path.exists() else None


def save(recording: Recording, ledger: Ledger) -> None:
    """Write `run.json`. It also holds any request that the ledger has only a reply to."""
    ledger.add()
    exchanges, folder = recording.exchanges, recording.folder
    loose = {e.key: to_stored(e.request) for e in exchanges if e.call and not e.call.request}
    packed, texts = Texts().pack({**recording.settings, "requests": loose})
    index = [[*vars(e.slot).values(), e.key, e.call is not None] for e in exchanges]
    data = {
        "schema_version": FORMAT,
        "kind": recording.kind,
        "paths": {name: relative(path, folder) for name, path in recording.paths.items()},
        **packed,
        "texts": texts,
        "index": index,
        "index_hash": digest(index),  # a row that went missing would change a figure in silence
    }
    write(folder / SETTINGS, hide(to_json(data, levels=2)))


def read_settings(folder: Path) -> Recording:
    """The run without its exchanges."""
    if not is_run(folder):
        raise AissertError(
            f"{shown(folder)}: is not a run folder: it needs run.json and calls.jsonl. "
            "Give the folder that `eval` printed."
        )
    file = shown(folder / SETTINGS)
    # Not `read_json`, whose cap on size could lock a run out after its calls were paid for.
    text = decode((folder / SETTINGS).read_bytes(), file)
    fields = Fields(parse_json(text, file), file, Diagnostics())
    if (fields.integer("schema_version", 1, True) or FORMAT) > FORMAT:
        raise AissertError(f"{file}: was written by a newer aissert. Update aissert.")
    kind, paths = fields.text("kind", True), fields.object("paths")
    places = {name: (folder / paths.text(name, True)).resolve() for name in paths.data}
    fields.diagnostics.raise_errors()
    try:
        settings = Texts(fields.data.pop("texts", None)).unpack(fields.data)
    except (LookupError, TypeError, ValueError):
        raise _damaged(folder) from None
    return Recording(folder, kind, settings, places)


def open_recording(folder: Path, ledger: Ledger | None = None) -> Recording:
    run = read_settings(folder)
    ledger = ledger or Ledger(folder)
    try:
        if run.settings["schema_version"] == 1:
            settings, exchanges = version1.read(run.kind, run.settings, ledger)
        elif digest(run.settings["index"]) != run.settings["index_hash"]:
            raise _damaged(folder)
        else:
            settings = run.settings
            exchanges = [_exchange(row, settings["requests"], ledger) for row in settings["index"]]
    except (LookupError, TypeError, ValueError, AttributeError):
        raise _damaged(folder) from None
    own = ("schema_version", "kind", "paths", "requests", "index", "index_hash")
    settings = {name: value for name, value in settings.items() if name not in own}
    return Recording(folder, run.kind, settings, run.paths, exchanges, ledger.calls)


def earlier_backend(folder: Path | None) -> str:
    """The backend that the run in this folder used, if there is one."""
    with suppress(AissertError):
        return read_settings(folder).fields().object("target").text("backend") if folder else ""
    return ""


def _exchange(row: Sequence[Any], loose: Mapping[str, Any], ledger: Ledger) -> Exchange:
    """A call that ended after the index was written does not count: what follows it is unlisted."""
    *place, key, ended = row
    slot, call = Slot(*place), ledger.end(key)
    if ended and call and call.request:
        return ledger.exchange(call.request)
    if ended and call and key in loose:
        return ledger.exchange(from_stored(slot, key, loose[key]))
    unanswered = Request(slot, ModelRef(""), {}, key=key)
    return Exchange(unanswered, None, ledger.exchange(unanswered).attempts)


def _damaged(folder: Path) -> AissertError:
    return AissertError(
        f"{shown(folder / SETTINGS)}: is damaged. Restore it, or delete it and run the same "
        "command again with this --run-dir, which asks for no reply twice."
    )
