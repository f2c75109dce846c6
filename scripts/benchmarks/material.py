"""Synthetic sets, and one scripted model that answers aissert and its peers alike."""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from shipping import ROOT

from aissert.core.files import to_json, write
from aissert.core.request import CRITERIA_JUDGE, EXTRACTOR, PRECISION, RECALL
from aissert.formats.fields import Diagnostics
from aissert.grading.schemas import VERDICTS
from aissert.hosts.scripted.turns import ModelRequest, ToolCall, Turn
from aissert.runs.recording import open_recording
from aissert.suites.canary.lines import CanaryLine, load_canary

SKILL = "---\nname: notes\ndescription: Summarises a ticket.\n---\nList the ticket's facts.\n"
_FORMS = (
    "Order {n} was placed from the Android app on a Tuesday.",
    "The basket of order {n} held four items from two sellers.",
    "The card payment for order {n} was taken twice.",
    "The second charge for order {n} has not been refunded.",
    "The parcel of order {n} left the depot a day late.",
    "The buyer of order {n} has written to support three times.",
    "Clearing the cache did not bring order {n} back into the list.",
    "A voucher of ten euros was offered for order {n}.",
)
_SENTENCE = re.compile("|".join(re.escape(form).replace(r"\{n\}", r"\d+") for form in _FORMS))
_ROLES = {
    "Split this": EXTRACTOR,
    "text supports": PRECISION,
    "text covers": RECALL,
    "is true of": RECALL,
}


def facts(number: int) -> list[str]:
    return [form.format(n=number) for form in _FORMS]


def output(number: int) -> str:
    """Eight claims, of which one is wrong: both figures are 7/8."""
    return " ".join((*facts(number)[:-1], facts(0)[-1]))


def write_set(folder: Path, items: int) -> None:
    gates = ("supported_to_total_output", "covered_to_total_reference")
    manifest = {"schema_version": 6, "target_skill": "notes", "set_version": "1", "owner": "qa"}
    defaults = {f"min_{gate}_facts_ratio": 0.8 for gate in gates}
    write(folder / "manifest.json", to_json({**manifest, "defaults": defaults}))
    write(folder / "skill" / "SKILL.md", SKILL)
    for n in range(1, items + 1):
        listed = [{"id": f"gf{k}", "text": text} for k, text in enumerate(facts(n), 1)]
        source = {"type": "text", "snapshot": f"Ticket {n}: {' '.join(facts(n))}"}
        item = {"id": f"t{n}", "input": source, "reference": {"reference_facts": listed}}
        write(folder / "items" / f"t{n}.json", to_json(item))


def write_plugin(folder: Path, skills: int, cases: int) -> None:
    """Each case has six criteria, of which its answer meets five."""
    write(folder / ".claude-plugin" / "plugin.json", to_json({"name": "kit"}))
    write(folder / "README.md", "Skills that summarise tickets.\n")
    for s in range(skills):
        skill = folder / "skills" / f"notes-{s}"
        write(skill / "SKILL.md", SKILL.replace("notes", skill.name))
        numbers = range(s * cases + 1, (s + 1) * cases + 1)
        evals = [
            {"id": n, "prompt": f"Ticket {n}: sum it up.", "expectations": facts(n)[2:]}
            for n in numbers
        ]
        write(skill / "evals" / "evals.json", to_json({"skill_name": skill.name, "evals": evals}))


def write_long_item(folder: Path, sentences: Sequence[str]) -> None:
    manifest = {"schema_version": 7, "target_skill": "notes", "grounding": ["input"]}
    write(folder / "manifest.json", to_json({**manifest, "defaults": {"min_clean_rate": 1}}))
    item = {"id": "long", "input": {"snapshot": " ".join(sentences)}}
    write(folder / "items" / "long.json", to_json(item))


class Model:
    """Waits `delay` seconds for each call, and counts the calls and their bytes."""

    def __init__(self, delay: float) -> None:
        self._delay, self._guard = delay, threading.Lock()
        self.calls = self.bytes = self.most_in_flight = self._in_flight = 0

    def __call__(self, request: ModelRequest) -> Turn:
        due = time.monotonic() + self._delay
        with self._guard:
            self.calls += 1
            self.bytes += int(request.headers["content-length"])
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        text = _answer(request)
        time.sleep(max(due - time.monotonic(), 0))
        with self._guard:
            self._in_flight -= 1
        if "StructuredOutput" in request.tools:
            return Turn(calls=(ToolCall("StructuredOutput", json.loads(text)),))
        return Turn(text)


def _answer(request: ModelRequest) -> str:
    asked = request.user_text
    if data := re.search(r"([^\n]*)\n<data>\n(.*)\n</data>", asked):
        role = next(role for mark, role in _ROLES.items() if mark in data[1])
        payload = json.loads(data[2])
        return _canary().get(json.dumps(payload)) or json.dumps(_for_aissert(role, payload))
    if ticket := re.search(r"Ticket (\d+):", asked):
        return output(int(ticket[1]))
    if '"statements"' in asked:  # ragas: the context, and then the claims to check against it
        context, _, claims = asked.rpartition('"statements"')
        context = context.rpartition('"context"')[2]
        verdicts = [
            {"statement": claim, "reason": "Scripted.", "verdict": int(claim in context)}
            for claim in _SENTENCE.findall(claims)
        ]
        return json.dumps({"statements": verdicts})
    if '"claims"' in asked:
        return json.dumps({"claims": _SENTENCE.findall(asked)})
    return "PASS"  # a grader of `claude plugin eval`


def _for_aissert(role: str, payload: Mapping[str, Any]) -> dict[str, Sequence[object]]:
    if role == EXTRACTOR:
        return {"facts": [{"text": s, "quotes": [s]} for s in _SENTENCE.findall(payload["output"])]}
    return {
        "verdicts": [
            {
                "id": fact["id"],
                "reason": "The text says so in these words." if yes else "The text lacks this.",
                "quotes": [fact["text"]] if yes else [],
                "verdict": VERDICTS[role][not yes],
            }
            for fact in payload["facts"]
            for yes in [fact["text"] in payload["text"]]
        ]
    }


@cache
def _canary() -> dict[str, str]:
    """The shipped canary is answered from the example's recording, or else from its labels."""
    folder = ROOT / "golden" / "example" / "recordings" / "baseline"
    lines = (e for e in open_recording(folder).exchanges if e.slot.iteration == e.slot.repeat == 0)
    criteria = (
        line
        for line in load_canary(ROOT / "canary", Diagnostics()).lines
        if line.judge == CRITERIA_JUDGE
    )
    labelled = {json.dumps(line.payload): _as_labelled(line) for line in criteria}
    return labelled | {json.dumps(line.payload): line.text for line in lines}


def _as_labelled(line: CanaryLine) -> str:
    quotes = [line.text.strip().splitlines()[-1]]
    verdicts = [
        {
            "id": fact["id"],
            "reason": "As labelled.",
            "quotes": quotes if label.expected else [],
            "verdict": VERDICTS[RECALL][not label.expected],
        }
        for fact, label in zip(line.payload["facts"], line.labels)
    ]
    return json.dumps({"verdicts": verdicts})
