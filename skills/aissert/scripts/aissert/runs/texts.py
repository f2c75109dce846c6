"""Large texts, stored once. A record refers to them by hash, and lists where it does so.

{"payload": {"text": ["File a.txt:\\n", {"hash": "9f2c..."}]}, "by_hash": [["payload", "text"]]}
"""

from __future__ import annotations

import hashlib
import json
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

_LARGE = 256  # characters


class Joined(str):
    """A text that remembers its parts, so that a part which other texts share is stored once."""

    parts: tuple[str, ...]

    def __new__(cls, parts: Iterable[str]) -> Joined:
        parts = tuple(parts)
        joined = super().__new__(cls, "".join(parts))
        joined.parts = parts
        return joined


@dataclass(frozen=True)
class Whole:
    """Marks a list or an object that many records repeat, such as a schema, as one text."""

    value: Any


@lru_cache(maxsize=64)
def hash_of(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


class Texts:
    """The large texts of one file, by hash."""

    def __init__(self, known: Mapping[str, str] | None = None) -> None:
        self.known = dict(known or {})
        self._rebuilt: dict[object, Any] = {}

    def pack(self, record: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """The record as it is stored, and the texts that it is the first to need."""
        new: dict[str, str] = {}
        texts, places = ChainMap(new, self.known), list[list[Any]]()

        def stored(text: str) -> str:
            texts.setdefault(name := hash_of(text), text)
            return name

        def packed(value: Any, place: list[Any]) -> Any:
            if isinstance(value, str) and len(value) >= _LARGE:
                places.append(place)
                parts = value.parts if isinstance(value, Joined) else (value,)
                return [{"hash": stored(p)} if len(p) >= _LARGE else p for p in parts]
            if isinstance(value, Whole):
                if len(text := json.dumps(value.value, default=float)) < _LARGE:
                    return value.value
                places.append(place)
                return {"json": stored(text)}
            if isinstance(value, dict):
                return {key: packed(member, [*place, key]) for key, member in value.items()}
            if isinstance(value, (list, tuple)):
                return [packed(member, [*place, index]) for index, member in enumerate(value)]
            return value

        result = {key: packed(value, [key]) for key, value in record.items()}
        return ({**result, "by_hash": places} if places else result), new

    def unpack(self, record: dict[str, Any]) -> dict[str, Any]:
        """Puts the texts back, in place. Raises KeyError for one that is missing."""
        for *above, last in record.pop("by_hash", ()):
            holder = record
            for step in above:
                holder = holder[step]
            holder[last] = self._rebuild(holder[last])
        return record

    def _rebuild(self, stored: Any) -> Any:
        """Equal values are one object, so that a large one takes its memory once."""
        name = repr(stored)
        if name not in self._rebuilt:
            if isinstance(stored, dict):
                self._rebuilt[name] = json.loads(self.known[stored["json"]])
            else:
                parts = [p if isinstance(p, str) else self.known[p["hash"]] for p in stored]
                self._rebuilt[name] = Joined(parts) if parts[1:] else parts[0]
        return self._rebuilt[name]
