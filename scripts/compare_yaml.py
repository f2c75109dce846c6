#!/usr/bin/env python3
"""Compares aissert's YAML reader with PyYAML on seeded, generated documents.

Run it where PyYAML is installed: python3 scripts/compare_yaml.py [COUNT [SEED]]

Each document is written by PyYAML in a random style, and must be read alike. A damaged copy of it
may be refused, but if both read it, they must agree. Exits 1 on any difference.
"""

from __future__ import annotations

import random
import re
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "skills" / "aissert" / "scripts"))

from aissert.core.errors import AissertError
from aissert.formats.yamlfile import parse_yaml

WORDS = ["plan", "Use when", "café", "日本", "a:b", "it's", "http://x.test/#a", "true", "null", "7"]
MARKS = [*"-:#,[]{}'\"|>&*!%@\\?", ": ", " #", "- ", "---", "\n", "\n\n", "\n  ", "  ", "\t"]
REFUSED = object()


class Loader(yaml.SafeLoader):  # type: ignore[misc]
    """PyYAML's parser with the documented differences: 1.2's scalars, and keys as text."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        return {self.key(key): self.construct_object(value, True) for key, value in node.value}

    def key(self, node: Any) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            raise yaml.YAMLError("a collection as a key")
        return node.value.lower() if node.tag.endswith(":bool") else node.value


Loader.yaml_implicit_resolvers = {}
for tag, pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?[0-9]+",
    "float": r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?",
}.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})\\Z"), None)
Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: Decimal(node.value))


def text(dice: random.Random) -> str:
    parts = [dice.choice(MARKS if dice.random() < 0.2 else WORDS) for _ in range(dice.randrange(9))]
    return dice.choice([" ", " ", ""]).join(parts)


def value(dice: random.Random, depth: int = 0) -> object:
    roll = dice.random() * (0.5 if depth == 0 else 1)
    if depth < 4 and roll < 0.3:
        keys = [f"{dice.choice(WORDS)}{dice.choice(['', ' #', ': '])}{n}" for n in range(4)]
        return {key: value(dice, depth + 1) for key in keys[: dice.randrange(5)]}
    if depth < 4 and roll < 0.45:
        return [value(dice, depth + 1) for _ in range(dice.randrange(4))]
    if roll < 0.85:
        return text(dice)
    return dice.choice([None, True, False, dice.randint(-99, 999), round(dice.uniform(-9, 9), 3)])


def document(dice: random.Random) -> str:
    class Dumper(yaml.SafeDumper):  # type: ignore[misc]
        def represent_mapping(self, tag: str, mapping: Any, flow_style: Any = None) -> Any:
            node = super().represent_mapping(tag, mapping, dice.random() < 0.2)
            for key, _ in node.value:
                key.style = dice.choice([None, None, "'", '"'])
            return node

        def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
            return super().represent_sequence(tag, sequence, dice.random() < 0.3)

        def represent_scalar(self, tag: str, value: str, style: Any = None) -> Any:
            styles = [None, None, "'", '"', "|", ">"] if tag.endswith(":str") else [None]
            return super().represent_scalar(tag, value, dice.choice(styles))

    layout = {"indent": dice.randint(2, 5), "width": dice.choice([20, 40, 200])}
    return str(yaml.dump(value(dice), Dumper=Dumper, allow_unicode=dice.random() < 0.7, **layout))


def damaged(dice: random.Random, source: str) -> str:
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(source) + 1)
        source = source[:at] + dice.choice([*MARKS, " ", "", ""]) + source[at + dice.randrange(3) :]
    return source


def compare(source: str) -> str:
    try:
        theirs = yaml.load(source, Loader)
    except (yaml.YAMLError, ValueError):
        theirs = REFUSED
    try:
        ours = parse_yaml(source, "document")
    except AissertError:
        return "both refuse" if theirs is REFUSED else "only PyYAML reads"
    if theirs is REFUSED:
        return "only aissert reads"
    return "agree" if repr(ours) == repr(theirs) else "DIFFER"


def main(count: int = 20_000, seed: int = 1) -> int:
    dice, tally, faults = random.Random(seed), Counter[tuple[str, str]](), []
    for _ in range(count):
        sound = document(dice)
        for kind, source in (("sound", sound), ("damaged", damaged(dice, sound))):
            result = compare(source)
            tally[kind, result] += 1
            if result == "DIFFER" or (kind == "sound" and result != "agree"):
                faults.append(source)
    for (kind, result), number in sorted(tally.items()):
        print(f"{kind:8} {result:20} {number:7,}")
    for source in sorted(faults, key=len)[:10]:
        print(f"differs: {source!r}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
