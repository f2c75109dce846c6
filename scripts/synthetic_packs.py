"""Seeded question packs, and made-up answers to them. No model is involved."""

from __future__ import annotations

import json
import random
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_KINDS = ("noul", "choice", "score")
_GATES = """\
min_accuracy: {accuracy}
max_ece: {ece}
max_cost_per_case_usd: 0.000025
max_p95_latency_ms: 1900
per_question:
  q0: {{min_accuracy: {accuracy}, max_ece: {ece}}}
"""


def write_pack(parent: Path, seed: int, cases: int, questions: int, gaps: float = 0.0) -> Path:
    """A pack with two recordings, a.jsonl and b.jsonl. `gaps` is the share of spoilt lines."""
    chance, folder = random.Random(seed), parent / f"seeded-{seed}"
    folder.mkdir()
    labels = {f"q{n}": _labels(_KINDS[n % 3], chance) for n in range(questions)}
    kinds = {name: _KINDS[n % 3] for n, name in enumerate(labels)}
    (folder / "pack.yaml").write_text(_head(folder.name, kinds, labels, chance), encoding="utf-8")
    gates = _GATES.format(accuracy=chance.choice((0.6, 0.7, 0.8)), ece=chance.choice((0.11, 0.31)))
    (folder / "gates.yaml").write_text(gates, encoding="utf-8")
    truths = {
        f"case-{seed}-{n}": {name: chance.choice(own) for name, own in labels.items()}
        for n in range(cases)
    }
    _write_lines(folder / "cases.jsonl", (_case(*case, kinds) for case in truths.items()))
    for name in ("a", "b"):
        lines = []
        for index, (case, truth) in enumerate(truths.items()):
            answers = {q: answer(kinds[q], labels[q], truth[q], chance) for q in labels}
            lines.append(_spoilt(_line(case, answers, chance), gaps if index else 0, chance))
        _write_lines(folder / f"{name}.jsonl", filter(None, lines))
    return folder


def answer(kind: str, labels: list[str], truth: str, chance: random.Random) -> dict[str, Any]:
    """Mostly right. Two decimals, as the real API gives, make ties and threshold hits common."""
    weights = [chance.random() ** 3 + 1.5 * chance.random() * (x == truth) for x in labels]
    spread = [round(weight / sum(weights), 2) for weight in weights]
    if kind == "noul":
        return {"type": kind, "noul": spread[0]}
    if kind == "score":
        return {"type": kind, "probabilities": {str(n): p for n, p in enumerate(spread)}}
    named = {"choice": chance.choices(labels, weights)[0]} if chance.random() < 0.2 else {}
    return {"type": kind, **named, "probabilities": dict(zip(labels, spread))}


def _labels(kind: str, chance: random.Random) -> list[str]:
    if kind == "noul":
        return ["true", "false"]
    return [*(f"label_{n}" for n in range(chance.randint(2, 5))), "unknown"]


def _head(
    name: str, kinds: Mapping[str, str], labels: Mapping[str, list[str]], chance: random.Random
) -> str:
    lines = ["spec: 0", f"id: {name}", "version: 1.0.0", "license: MIT", "tested: jev-1.0.0"]
    lines += ["description: Generated.", "state: {description: A text., fields: [text]}"]
    lines.append("questions:")
    for question, kind in kinds.items():
        lines += [f"  {question}:", f"    type: {kind}", "    instructions: Decide."]
        if kind == "choice":
            lines += ["    options:", *(f"      {x}: Means {x}." for x in labels[question])]
        elif kind == "score":
            lines.append(f"    levels: [{', '.join(labels[question])}]")
    lines.append("thresholds:")
    for question, own in labels.items():
        floors = (f"{x}: {chance.randint(50, 95) / 100}" for x in own if x != "unknown")
        lines.append(f"  {question}: {{{', '.join(floors)}}}")
    return "\n".join(lines) + "\n"


def _case(name: str, truth: Mapping[str, str], kinds: Mapping[str, str]) -> dict[str, Any]:
    expect = {q: label == "true" if kinds[q] == "noul" else label for q, label in truth.items()}
    return {"id": name, "state": {"text": f"The text of {name}."}, "expect": expect}


def _line(case: str, answers: Mapping[str, Any], chance: random.Random) -> dict[str, Any]:
    return {
        "case_id": case,
        "model": "jev-1.0.0",
        "latency_ms": round(chance.uniform(100, 2000), 1),
        "usage": {"input_tokens": chance.randint(200, 800), "output_tokens": chance.randint(5, 90)},
        "answers": answers,
        "error": None,
    }


def _spoilt(line: dict[str, Any], share: float, chance: random.Random) -> dict[str, Any] | None:
    """Now and then absent, failed, or short of an answer."""
    failed = {**dict.fromkeys(line), "case_id": line["case_id"], "error": "HTTP 500"}
    short = {**line, "answers": dict(list(line["answers"].items())[1:])}
    return chance.choice((None, failed, short)) if chance.random() < share else line


def _write_lines(path: Path, values: Iterable[object]) -> None:
    path.write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
