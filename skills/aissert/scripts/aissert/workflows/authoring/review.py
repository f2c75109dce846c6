"""The changes that a review makes to an item's file. Every key that it does not use is kept."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

from ...suites.cases.draft import CRITERION, FACT, FORBIDDEN, PREFIXES

_PLACES = 12


@dataclass(frozen=True)
class Statement:
    """A fact, a criterion or a forbidden claim. `entry` is its object in the file's data."""

    kind: str
    entry: dict[str, Any]


class Review:
    """Edits one item's `data`, which stays valid after every change and so can always be saved.

    If `has_claims_judged` whatever it holds, the item needs nothing but its input.
    """

    def __init__(self, data: dict[str, Any], has_claims_judged: bool) -> None:
        data["reference"] = data.get("reference") or {}
        self.data, self._has_claims_judged = data, has_claims_judged
        self._lists: dict[str, tuple[dict[str, Any], str]] = {
            FACT: (data["reference"], "reference_facts"),
            CRITERION: (data, "criteria"),
            FORBIDDEN: (data, "forbidden"),
        }
        for kind, (holder, key) in self._lists.items():
            for index, entry in enumerate(holder.get(key) or []):
                # An id that comes from the position would shift when another entry is dropped.
                own = {"text": entry} if isinstance(entry, str) else entry
                holder[key][index] = {**own, "id": own.get("id") or f"{PREFIXES[kind]}{index + 1}"}

    @property
    def statements(self) -> list[Statement]:
        return [
            Statement(kind, entry)
            for kind, (holder, key) in self._lists.items()
            for entry in holder.get(key) or []
        ]

    @property
    def open(self) -> list[Statement]:
        return [s for s in self.statements if not s.entry.get("reviewed")]

    @property
    def checks(self) -> list[tuple[str, dict[str, Any]]]:
        return [(key, check) for key in ("checks", "oracles") for check in self.data.get(key) or []]

    @property
    def is_empty(self) -> bool:
        return not (self.statements or self.checks or self._has_claims_judged)

    def accept(self, statement: Statement, **changes: Any) -> None:
        statement.entry.update(changes, reviewed=True)

    def add(self, kind: str, entry: dict[str, Any]) -> None:
        taken = {statement.entry["id"] for statement in self.statements}
        new_id = next(name for n in count(1) if (name := f"{PREFIXES[kind]}{n}") not in taken)
        holder, key = self._lists[kind]
        holder[key] = [*(holder.get(key) or []), {"id": new_id, **entry, "reviewed": True}]
        if kind == FACT and (weights := self.data.get("weights")):
            self._weigh({**weights, new_id: Fraction(1, len(weights))})

    def drop(self, statement: Statement) -> None:
        holder, key = self._lists[statement.kind]
        holder[key].remove(statement.entry)
        if statement.kind == FACT and (weights := self.data.get("weights")):
            self._weigh({name: w for name, w in weights.items() if name != statement.entry["id"]})
        self._unmark_if_empty()

    def move(self, statement: Statement, kind: str, text: str = "") -> None:
        kept = {key: v for key, v in statement.entry.items() if key not in ("id", "required")}
        self.add(kind, {**kept, "text": text or kept["text"]})
        self.drop(statement)

    def drop_check(self, key: str, check: dict[str, Any]) -> None:
        self.data[key].remove(check)
        self._unmark_if_empty()

    def finish(self) -> None:
        for statement in self.statements:
            del statement.entry["reviewed"]
        self.data["reviewed"] = True

    def _unmark_if_empty(self) -> None:
        if self.is_empty:
            self.data["reviewed"] = False

    def _weigh(self, shares: dict[str, Any]) -> None:
        """Scale the weights to add up to 1. If all are 0, the facts count equally."""
        total = sum(map(Fraction, shares.values()))
        self.data["weights"] = {
            name: round(Fraction(share) / total, _PLACES) for name, share in shares.items() if total
        }
