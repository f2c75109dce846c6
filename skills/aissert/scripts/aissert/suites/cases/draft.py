"""An item in the making, and what its source held that an item has no place for."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ...checks.oracles import is_on_actions
from ...checks.vocabulary import parse_check
from ...formats.fields import Diagnostics, Fields

FACT, CRITERION, FORBIDDEN = "fact", "criterion", "forbidden claim"
PREFIXES = {FACT: "gf", CRITERION: "cr", FORBIDDEN: "fb"}
_LONGEST_QUOTE = 2000


class Unmappable(Exception):
    """A part of a case cannot go into an item. The message says why, and follows a quote of it."""


@dataclass
class Draft:
    """An item before it is written.

    `extras` are the source's keys that mean nothing here, and `problems` are warnings about single
    parts. `settings` are further keys of the item, and `files` its attachments' bytes by path.
    `fires` is whether the case says that the skill is to be chosen, and `wanted_tools` are those
    that it asks for. `is_answer_checked` if a check of the source compares outputs with the answer.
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
    inline_files: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    fires: bool | None = None
    wanted_tools: list[str] = field(default_factory=list)
    is_answer_checked: bool = False

    def note(self, heading: str, value: Any) -> None:
        self.notes.setdefault(heading, []).append(value)

    def cannot_map(self, original: Any, cause: str) -> None:
        self.note("unmapped", original)
        self.problems.append(f"{quoted(original)} {cause}, and is left out.")

    def give_up(self, cause: str) -> None:
        """Leave out all that scores the case, since a right output could fail it here."""
        made, scored = self.to_json(), ("criteria", "forbidden", "checks", "oracles")
        lost = {key: made[key] for key in scored if key in made}
        lost |= {"answer": self.answer} if self.answer else {}
        self.statements, self.checks, self.oracles, self.answer = [], [], [], ""
        self.note("left_out", {"cause": cause, **lost})
        self.problems.append(f"{cause}, so all its checks are left out: {quoted(lost)}.")

    def note_rest(self, rest: Mapping[str, Any], original: Any) -> None:
        """Tell of the keys that a check was imported without."""
        if lost := [key for key, value in rest.items() if (key, value) != ("weight", 1)]:
            self.note("unmapped", original)
            self.problems.append(f"{quoted(original)} is read without its {', '.join(lost)}.")

    def add_checks(self, checks: Sequence[dict[str, Any]]) -> None:
        """Add all the checks or none. One that looks at a file or a tool call becomes an oracle."""
        diagnostics = Diagnostics()
        parsed = [parse_check(Fields(check, "", diagnostics), "imported") for check in checks]
        if faults := diagnostics.errors + diagnostics.warnings:
            raise Unmappable(f"makes no sound check ({faults[0].rstrip('.')})")
        for check, read in zip(checks, parsed):
            (self.oracles if read.file or is_on_actions(read) else self.checks).append(check)

    @property
    def is_empty(self) -> bool:
        return not (self.answer or self.statements or self.checks or self.oracles)

    @property
    def is_for_trigger(self) -> bool:
        """Whether only `trigger` can run it."""
        return self.fires is False or (self.fires is True and self.is_empty)

    @property
    def attachments(self) -> dict[str, bytes]:
        """The files to write, by their paths from the set's folder."""
        return {self._kept_at(path): data for path, data in self.files.items()}

    def _kept_at(self, path: str) -> str:
        return f"files/{self.id}/{path}"

    def to_json(self) -> dict[str, Any]:
        def listed(kind: str) -> list[dict[str, Any]]:
            return numbered(kind, (text for own, text in self.statements if own == kind))

        prose = {"answer": self.answer, "context": self.context}
        optional = {
            "criteria": listed(CRITERION),
            "forbidden": listed(FORBIDDEN),
            "checks": self.checks,
            "oracles": self.oracles,
            "files": [
                *({"path": path, "from": self._kept_at(path)} for path in self.files),
                *({"path": path, "content": text} for path, text in self.inline_files.items()),
            ],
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
    if isinstance(value, (str, Decimal)):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=float)


def quoted(value: Any) -> str:
    text = as_text(value)
    text = text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."
    return f'"{text}"' if isinstance(value, str) else text


def _filled(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}
