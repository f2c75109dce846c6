"""A pack of four cases and three questions, small enough to score on paper.

Its recording's decisions, with x for a wrong one:

        spam         team           size
    a   true  0.9    red     0.8    low  0.6
    b   false 0.8    blue    0.7 x  high 0.9
    c   true  0.5 x  blue    0.95   low  0.4 x
    d   false 0.7 x  unknown 0.3    high 1
"""

import json

HEAD = """\
spec: 0
id: small
version: 1.0.0
license: MIT
tested: jev-1
description: Small.
state: {fields: [text]}
questions:
  spam:
    type: noul
    instructions: Is it spam?
"""
PACK = f"""{HEAD}\
  team:
    type: choice
    instructions: Whose is it?
    options: {{red: The reds., blue: The blues., unknown: Unclear.}}
  size:
    type: score
    instructions: How big?
    levels: [low, high, unknown]
    level_descriptions: {{low: Small.}}
thresholds:
  spam: {{true: 0.9, false: 0.75}}
  team: {{blue: 0.7}}
"""
EXPECTED = {
    "a": (True, "red", "low"),
    "b": (False, "red", "high"),
    "c": (False, "blue", "high"),
    "d": (True, "unknown", "high"),
}


def answers(spam, team, size, **choice):
    spread = dict(zip(("red", "blue", "unknown"), team))
    return {
        "spam": {"type": "noul", "noul": spam},
        "team": {"type": "choice", **choice, "probabilities": spread},
        "size": {"type": "score", "probabilities": dict(zip("012", size))},
    }


ANSWERS = {
    "a": answers(0.9, (0.8, 0.2, 0), (0.6, 0.4, 0)),
    "b": answers(0.2, (0.3, 0.7, 0), (0.1, 0.9, 0)),
    "c": answers(0.5, (0.05, 0.95, 0), (0.4, 0.3, 0.3)),
    "d": answers(0.3, (0.6, 0.1, 0.3), (0, 1, 0), choice="unknown"),
}


def line(case, given, latency=100, **more):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    head = {"case_id": case, "model": "jev-1", "latency_ms": latency, "usage": usage}
    return {**head, "answers": given, "error": None, **more}


LINES = [line(case, given, 100 * n) for n, (case, given) in enumerate(ANSWERS.items(), 1)]


def write_pack(bench):
    bench.write("pack/pack.yaml", PACK)
    cases = [
        {"id": name, "state": {"text": name}, "expect": dict(zip(("spam", "team", "size"), labels))}
        for name, labels in EXPECTED.items()
    ]
    bench.write_lines("pack/cases.jsonl", cases)


def edit(bench, name, old, new):
    assert old in bench.read(name)
    bench.write(name, bench.read(name).replace(old, new, 1))


def recorded(bench, name="predictions.jsonl"):
    """The file's whole lines, by case, in the file's order."""
    whole = bench.read(name).split("\n")[:-1] if (bench.dir / name).exists() else []
    lines = {entry["case_id"]: entry for entry in map(json.loads, whole)}
    assert len(lines) == len(whole)
    return lines
