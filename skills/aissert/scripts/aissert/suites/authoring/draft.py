"""An item in the making, and what its source held that an item has no place for."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ...checks.vocabulary import parse_check
from ...formats.fields import Fields, Remarks

FACT, CRITERION, FORBIDDEN = "fact", "criterion", "forbidden claim"
PREFIXES = {FACT: "gf", CRITERION: "cr", FORBIDDEN: "fb"}
_LONGEST_QUOTE = 600


@dataclass
class Draft:
    """`extras` are whole keys with no meaning here; `problems` are warnings about one part.

    `settings` are further keys of the item, and `files` its attachments' bytes by path.
    """

    place: str
    id: str
    key: str = ""
    snapshot: str = ""
    answer: str = ""
    context: list[str] = field(default_factory=list)
    statements: list[tuple[str, str]] = field(default_factory=list)
    checks: list[dict[str, Any]] = field(default_factory=list)
    oracles: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def note(self, heading: str, value: Any) -> None:
        self.notes.setdefault(heading, []).append(value)

    def cannot_map(self, original: Any, cause: str) -> None:
        self.note("unmapped", original)
        self.problems.append(f"{quoted(original)} {cause}. It is kept in the item's notes.")

    def add_check(self, check: dict[str, Any], original: Any) -> None:
        remarks = Remarks()
        parse_check(Fields(check, "", remarks), "imported")
        if remarks.errors:
            self.cannot_map(original, f"makes no sound check ({remarks.errors[0].rstrip('.')})")
        else:
            self.checks.append(check)

    def to_json(self) -> dict[str, Any]:
        def listed(kind: str) -> list[dict[str, Any]]:
            return numbered(kind, (text for own, text in self.statements if own == kind))

        prose = {"answer": self.answer, "context": self.context}
        optional = {
            "criteria": listed(CRITERION),
            "forbidden": listed(FORBIDDEN),
            "checks": self.checks,
            "oracles": self.oracles,
            **self.settings,
            "notes": {**self.extras, **self.notes},
        }
        return {
            "id": self.id,
            "reviewed": False,
            "input": _filled({"type": "text", "key": self.key, "snapshot": self.snapshot}),
            "reference": {"reference_facts": listed(FACT), **_filled(prose)},
            **_filled(optional),
        }


def numbered(kind: str, texts: Iterable[str]) -> list[dict[str, Any]]:
    return [
        {"id": f"{PREFIXES[kind]}{number}", "text": text}
        for number, text in enumerate(dict.fromkeys(texts), 1)
    ]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=float)


def quoted(value: Any) -> str:
    text = as_text(value)
    text = text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."
    return f'"{text}"' if isinstance(value, str) else text


def _filled(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}
