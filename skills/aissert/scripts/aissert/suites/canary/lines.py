"""The canary's files: texts whose right answers are known."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...checks.patterns import pattern_fault, search
from ...core.digest import digest
from ...core.errors import collecting
from ...core.files import shown
from ...core.request import CRITERIA_JUDGE, EXTRACTOR, PRECISION, USER
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json, read_json_lines
from ...formats.text import files_in
from ...grading.items import SimulatedUser
from ...grading.metrics import CANARY, CANARY_ADVICE, CANARY_CONTRADICTIONS, CONTROLS, MUTANTS
from ...grading.prompts import JUDGES
from ...grading.schemas import ACTIONS, ADVICE
from ...grading.verdicts import Verdict
from ..conversations import parse_user
from .first_format import old_lines, with_old_gates

AGREEMENTS = {name: spec.default for name, spec in CANARY.items() if spec.default is not None}
# Gated only for a set that relies on them, since a `command` may be older than their keys.
TOPICS = (CANARY_ADVICE, CANARY_CONTRADICTIONS)
LABELLERS = ("construction", "model", "people")


@dataclass(frozen=True)
class Label:
    """A fact, and whether a judge should say yes to it. `contradicted` may be left open."""

    text: str
    expected: bool
    borderline: bool
    kind: str = ""
    contradicted: bool | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class ExpectedFacts:
    """How many of the extractor's facts match every `having` pattern and no `lacking` one.

    With `advice`, only those count that it marked as such.
    """

    text: str
    having: tuple[str, ...]
    lacking: tuple[str, ...]
    least: int
    most: int | None
    advice: bool = False

    def is_met(self, claims: Iterable[Verdict]) -> bool:
        facts = (claim.text for claim in claims if claim.advice or not self.advice)
        count = sum(
            all(search(pattern, fact, re.IGNORECASE) is not None for pattern in self.having)
            and all(search(pattern, fact, re.IGNORECASE) is None for pattern in self.lacking)
            for fact in facts
        )
        return self.least <= count and (self.most is None or count <= self.most)

    def to_json(self) -> dict[str, Any]:
        patterns = {"with": self.having, "without": self.lacking}
        kind = {"kind": ADVICE} if self.advice else {}
        return {"says": self.text, **patterns, "min": self.least, "max": self.most, **kind}


@dataclass(frozen=True)
class ExpectedMove:
    """What the simulated user must do, when the agent has answered the input with the text."""

    user: SimulatedUser
    action: str
    ids: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return {"user": self.user.to_json(), "move": {"action": self.action, "ids": self.ids}}


@dataclass(frozen=True)
class CanaryLine:
    id: str
    judge: str
    text: str
    labels: tuple[Label, ...]
    expectations: tuple[ExpectedFacts, ...]
    labelled_by: str
    input: str = ""
    move: ExpectedMove | None = None

    @property
    def topic(self) -> str:
        if any(label.contradicted is not None for label in self.labels):
            return CANARY_CONTRADICTIONS
        return CANARY_ADVICE if any(expected.advice for expected in self.expectations) else ""

    @property
    def payload(self) -> dict[str, Any]:
        if self.judge == EXTRACTOR:
            return {"output": self.text}
        facts = [{"id": f"f{n}", "text": label.text} for n, label in enumerate(self.labels, 1)]
        request = {"request": self.input} if self.judge == CRITERIA_JUDGE else {}
        return {**request, "text": self.text, "facts": facts}

    def to_json(self) -> dict[str, Any]:
        if self.move:
            answers = self.move.to_json()
        elif self.judge == EXTRACTOR:
            answers = {"expect": [expectation.to_json() for expectation in self.expectations]}
        else:
            answers = {"facts": [label.to_json() for label in self.labels]}
        line = {"id": self.id, "judge": self.judge, "text": self.text, **answers}
        given = {"input": self.input} if self.input else {}
        return {**line, **given, "labelled_by": self.labelled_by or None}


@dataclass(frozen=True)
class Canary:
    lines: tuple[CanaryLine, ...]
    thresholds: Mapping[str, Fraction]

    def to_json(self) -> dict[str, Any]:
        return {"defaults": dict(self.thresholds), "lines": [line.to_json() for line in self.lines]}

    @property
    def hash(self) -> str:
        return digest(self.to_json())

    def part_for(self, judges: Collection[str], topics: Collection[str]) -> Canary:
        """The lines for those judges and topics. If it has none, all its lines."""
        lines = [
            line for line in self.lines if line.judge in judges and line.topic in ("", *topics)
        ]
        others = {name: value for name, value in self.thresholds.items() if name not in TOPICS}
        needed = {name: self.thresholds.get(name, AGREEMENTS[name]) for name in topics}
        return replace(self, lines=tuple(lines) or self.lines, thresholds=others | needed)


def load_canary(path: Path, diagnostics: Diagnostics) -> Canary:
    """A folder of .jsonl files, or one file. It is fit for use only if no error is noted."""
    entries, before = [], len(diagnostics.errors)
    for file in files_in(path, [".jsonl"]) if path.is_dir() else [path]:
        with collecting(diagnostics.errors):
            for place, value in read_json_lines(file, diagnostics.errors):
                entries.append(Fields(value, place, diagnostics))
    entries += old_lines(path, diagnostics)
    if not entries and len(diagnostics.errors) == before:
        diagnostics.errors.append(
            f"{shown(path)}: holds no canary line. Add a .jsonl file with some."
        )
    manifest = Fields({}, "", diagnostics)
    if (file := path / "manifest.json").is_file():
        with collecting(diagnostics.errors):
            manifest = Fields(read_json(file), shown(file), diagnostics)
    return parse_canary(with_old_gates(manifest), entries)


def parse_canary(manifest: Fields, entries: Sequence[Fields]) -> Canary:
    # One without newer lines keeps the gates, and so the hash, that it had in the first release.
    judges = [entry.data.get("judge") for entry in entries]
    idle = (*TOPICS, *(f"canary_{name}" for name in (CRITERIA_JUDGE, USER) if name not in judges))
    thresholds = {name: value for name, value in AGREEMENTS.items() if name not in idle}
    defaults = manifest.object("defaults")
    for name in AGREEMENTS:
        for value in (manifest.ratio(name), defaults.ratio(name)):
            if value is not None:
                thresholds[name] = value
    if own := {name: value for name in (MUTANTS, CONTROLS) if (value := defaults.ratio(name))}:
        thresholds = own
    defaults.warn_of_unknown_keys()
    lines: dict[str, CanaryLine] = {}
    for entry in entries:
        line = _parse_line(entry)
        if line.id and line.id in lines:
            entry.fail("id", f'"{line.id}" is a duplicate. Give each line its own id.')
        lines[line.id] = line
    return Canary(tuple(lines.values()), thresholds)


def _parse_line(entry: Fields) -> CanaryLine:
    judge = entry.choice("judge", JUDGES, True)
    if not entry.flag("reviewed", True):
        entry.fail("reviewed", "is false. Check the line's labels, then set it to true.")
    facts = entry.objects("facts", bool(judge)) if judge not in (EXTRACTOR, USER) else []
    expect = entry.objects("expect", True) if judge == EXTRACTOR else []
    return CanaryLine(
        id=entry.text("id", True),
        judge=judge,
        text=entry.text("text", True),
        labels=tuple(_parse_label(fact, judge) for fact in facts),
        expectations=tuple(map(_parse_expectation, expect)),
        labelled_by=entry.choice("labelled_by", LABELLERS),
        input=entry.text("input") if judge in (CRITERIA_JUDGE, USER) else "",
        move=_parse_move(entry) if judge == USER else None,
    )


def _parse_move(entry: Fields) -> ExpectedMove:
    user, move = parse_user(entry.object("user", True)), entry.object("move", True)
    return ExpectedMove(user, move.choice("action", ACTIONS, True), move.texts("ids"))


def _parse_label(entry: Fields, judge: str) -> Label:
    label = Label(
        entry.text("text", True),
        entry.flag("expected", required=True),
        entry.flag("borderline"),
        entry.text("kind"),
        entry.get("contradicted", bool, "true or false") if judge == PRECISION else None,
    )
    if label.expected and label.contradicted:
        entry.fail("contradicted", 'is true of a supported claim. Set "expected" to false.')
    return label


def _parse_expectation(entry: Fields) -> ExpectedFacts:
    patterns = {key: entry.texts(key) for key in ("with", "without")}
    for key, texts in patterns.items():
        for pattern in texts:
            if fault := pattern_fault(pattern):
                entry.fail(key, f'"{pattern}" is not a regular expression ({fault}). Fix it.')
    least, most = entry.integer("min", 0), entry.integer("max", 0)
    if least is None:
        least = 0 if most == 0 else 1
    says, advice = entry.text("says", True), entry.data.get("kind") == ADVICE
    return ExpectedFacts(says, patterns["with"], patterns["without"], least, most, advice)
