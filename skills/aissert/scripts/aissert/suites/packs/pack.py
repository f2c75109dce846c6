"""A question pack, as parsed. `aissert.load_pack` hands these out, so their fields are public."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NOUL, CHOICE, SCORE = "noul", "choice", "score"
YES, NO = "true", "false"
PACK_FILE, CASES_FILE, GATES_FILE = "pack.yaml", "cases.jsonl", "gates.yaml"
LATEST_MODEL = "jev-latest"


@dataclass(frozen=True)
class Question:
    """A question that every case is asked.

    `labels` maps each answer to its meaning, in order. `floors` are its `thresholds` in pack.yaml.
    """

    id: str
    type: str
    instructions: str
    labels: Mapping[str, str]
    floors: Mapping[str, float]


@dataclass(frozen=True)
class Case:
    """One input and its expected label for every question: "true" or "false" for a yes/no one."""

    id: str
    state: Mapping[str, Any]
    expect: Mapping[str, str]


@dataclass(frozen=True)
class Pack:
    folder: Path
    id: str
    version: str
    tested: str | None
    questions: Mapping[str, Question]
    cases: tuple[Case, ...]
