"""Reads a canary in the first aissert's format: a manifest, items/ and extractor-items/."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.errors import collecting
from ...core.files import shown
from ...core.request import EXTRACTOR, PRECISION, RECALL
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from ...formats.text import files_in

# By judge: the facts that it reads, those that it rules on, a verdict's key for them, yes and no.
_JUDGES = {
    PRECISION: ("reference_facts", "output_facts", "fact_id", ("supported", "unsupported")),
    RECALL: ("output_facts", "reference_facts", "reference_fact_id", ("covered", "missing")),
}
_GATES = {
    "canary_clear": "min_non_borderline_agreement",
    "canary_extractor": "min_extractor_agreement",
}


def old_lines(folder: Path, diagnostics: Diagnostics) -> Iterator[Fields]:
    """Each item as today's line. One with a fault of its own gives none."""
    for name, convert in (("items", _judged), ("extractor-items", _extracted)):
        for file in files_in(folder / name, [".json"]) if (folder / name).is_dir() else ():
            before, line = len(diagnostics.errors), None
            with collecting(diagnostics.errors):
                item = Fields(read_json(file), shown(file), diagnostics)
                line = {"id": item.text("id") or file.stem, **convert(item)}
                line["reviewed"] = item.flag("reviewed", True)
            if len(diagnostics.errors) == before:
                yield Fields(line, shown(file), diagnostics)


def with_old_gates(manifest: Fields) -> Fields:
    """The manifest with its older thresholds under today's keys, unless it has those too."""
    by_judge, usual = manifest.object("min_agreement_by_judge"), manifest.ratio("min_agreement")
    given = {gate: (manifest, key) for gate, key in _GATES.items()}
    for judge in _JUDGES:
        own = by_judge.has(judge) or usual is None
        given[f"canary_{judge}"] = (by_judge, judge) if own else (manifest, "min_agreement")
    by_judge.warn_of_unknown_keys()
    gates = {gate: at.data[key] for gate, (at, key) in given.items() if at.ratio(key) is not None}
    return Fields(gates | manifest.data, manifest.file, manifest.diagnostics)


def _judged(item: Fields) -> dict[str, Any]:
    if not (judge := item.choice("judge", list(_JUDGES), True)):
        return {}
    read, ruled_on, key, words = _JUDGES[judge]
    given, is_borderline = item.object("input", True), item.flag("borderline")
    text = "\n".join(fact.text("text", True) for fact in given.objects(read))
    texts = {
        fact.text("id", True): fact.text("text", True) for fact in given.objects(ruled_on, True)
    }
    facts = []
    for verdict in item.object("expected", True).objects("verdicts", True):
        name, said = verdict.text(key, True), verdict.choice("verdict", words, True)
        if name and name not in texts:
            verdict.fail(key, f'is "{name}", which none of the {ruled_on} has as id. Fix that.')
        facts.append(
            {"text": texts.get(name), "expected": said == words[0], "borderline": is_borderline}
        )
    return {"judge": judge, "text": text or "(nothing)", "facts": facts}


def _extracted(item: Fields) -> dict[str, Any]:
    expected, expect = item.object("expected", True), list[dict[str, Any]]()
    facts = expected.objects("facts")
    for words in (fact.texts("must_contain") for fact in facts):
        expect.append({"says": " and ".join(words) or "any fact", "with": [*map(re.escape, words)]})
    for word in expected.texts("must_not_contain"):
        expect.append({"says": f"nothing with {word}", "with": [re.escape(word)], "max": 0})
    expect = expect or [{"says": "no fact", "max": 0}]
    return {"judge": EXTRACTOR, "text": item.text("raw_output", True), "expect": expect}
