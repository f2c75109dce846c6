"""Reads the run folders of version 1, which hold replies but no requests. Frozen: never edit it.

Version 1 built each request again whenever it scored, and found the reply by a hash of it. So this
file spells out that version's payloads and keys, and shares no code with today's graders.
"""

from __future__ import annotations

import json
import re
import unicodedata
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..core.digest import digest
from ..core.errors import AissertError
from ..core.evidence import Evidence
from ..core.files import shown
from ..core.request import ModelRef, Request, Slot
from ..formats.text import decode
from .exchange import Exchange
from .ledger import Ledger
from .texts import Joined

KEY_LENGTH = 64
Json = Mapping[str, Any]

_WITHOUT_SKILL = "without-skill"
_GRADERS = ["claims", "facts", "checks", "oracles", "completion"]
_AGENT_KEYS = ("tools", "env", "max_turns", "files", "mcp")
_CLAIM_OF_SUCCESS = {
    "id": "done",
    "text": "Says that the requested task was completed successfully.",
}
_INSTRUCTIONS = {
    "extractor": "Split this output into atomic facts.",
    "precision": "Say whether the text supports each of the facts.",
    "recall": "Say whether the text covers each of the facts.",
}
_SAMPLE_DATA = '\n<data>\n{"sample":"\\u0040\\u0024\\u003c\u00e9\\n"}\n</data>'
_MOST_FACTS, _MOST_CHARACTERS, _SHORTEST_ECHO = 25, 6000, 20
_CUTS = (r"\n(?=#{1,6} )", r"\n\s*\n", r"\n", r"[.!?]\s|[\u3002\uff01\uff1f]", r"\s")
_MARKS = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u2032", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f", ""),
        **dict(zip("\uff0c\uff1a\uff1b\uff01\uff1f\uff08\uff09", ",:;!?()")),
        "\u2026": "...",
    }
)


def _object(**properties: object) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _list(entry: object) -> dict[str, Any]:
    return {"type": "array", "items": entry}


def _verdicts(*words: str) -> dict[str, Any]:
    verdict = {"type": "string", "enum": list(words)}
    entry = _object(id=_STRING, reason=_STRING, quotes=_list(_STRING), verdict=verdict)
    return _object(verdicts=_list(entry))


_STRING = {"type": "string"}
_SCHEMAS = {
    "extractor": _object(facts=_list(_object(text=_STRING, quotes=_list(_STRING)))),
    "precision": _verdicts("supported", "unsupported"),
    "recall": _verdicts("covered", "missing"),
}


def key_of(kind: str, request: Request) -> str:
    """The key that version 1 gave this request, in a run of that kind."""
    if kind == "pack-record":
        skill = request.context.get("skill")
        shared = digest(_who(request), request.system, skill, request.schema)
        return digest(shared, request.slot.case, request.slot.iteration, request.prompt)
    if kind in ("scenario", "trigger"):
        return _session_key(request)
    if request.role != "target":
        return _eval_key(request, _prompt_hash(request))
    skill, capture = request.context.get("skill"), request.workspace and request.workspace.capture
    prompt = digest(request.system, skill) if skill else "" if request.slot.variant else "none"
    return _target_key(request, prompt, capture.commands if capture else ())


def _who(request: Request) -> dict[str, str]:
    model = request.model
    return {"backend": model.backend, "address": model.address, "model": model.model}


def _prompt_hash(request: Request) -> str:
    return _hashed_prompt(request.system, request.instruction, json.dumps(request.schema))


@lru_cache
def _hashed_prompt(system: str, instruction: str, schema: str) -> str:
    return digest(system, instruction + _SAMPLE_DATA, json.loads(schema))


def _eval_key(request: Request, prompt_hash: str, *more: object) -> str:
    slot = request.slot
    repeat = {"": slot.repeat, _WITHOUT_SKILL: 1}.get(slot.variant, slot.variant)
    place, who = (slot.case, slot.iteration, slot.role, repeat), list(_who(request).values())
    return digest(place, who, prompt_hash, request.payload, *more)


def _target_key(request: Request, prompt_hash: str, commands: Sequence[Sequence[str]]) -> str:
    files = request.context.get("files", ())
    looked_at = [(files, commands)] if files or commands else []
    return _eval_key(request, prompt_hash, request.context.get("agent", {}), *looked_at)


def _session_key(request: Request) -> str:
    slot, context = request.slot, request.context
    place = {"case": slot.case, "iteration": slot.iteration, "role": slot.role, "repeat": 0}
    if not request.workspace:
        return digest(place, _who(request), request.payload, _prompt_hash(request))
    capture = {name: context.get(name, ()) for name in ("files", "texts")}
    capture["commands"] = request.workspace.capture.commands
    skills = [context.get("skill"), *context.get("loaded", ())]
    names = ("host", "script", "commands", "offered", "sought", "describe")
    session = {name: context["session"][name] for name in names}
    given = (context.get("agent", {}), capture, skills, session)
    return digest(place, _who(request), request.payload, *given)


def read(kind: str, run: Json, ledger: Ledger) -> tuple[Json, list[Exchange]]:
    """The settings of today's format, and the requests that the run had made or was to make."""
    if kind not in ("eval", "canary"):
        command = kind.replace("-", " ")
        raise AissertError(
            f"{shown(ledger.path.parent)}: is a run of `aissert {command}` from before runs kept "
            "their cases. Give that command the same --run-dir, which keeps every reply."
        )
    reader, items = _Reader(run, ledger), run.get("items") or ()
    variants = ["", _WITHOUT_SKILL] if run.get("lift") else [""]
    exchanges = [
        e for line in (run.get("canary") or {}).get("lines", ()) for e in reader.line(line)
    ]
    for item in items:
        for iteration in range(1, run["iterations"] + 1):
            for variant in variants:
                exchanges += reader.trial(item, Slot(item["id"], iteration, "target", 0, variant))
    settings = {name: value for name, value in run.items() if name not in ("prompts", "lift")}
    scored = [{k: v for k, v in item.items() if k not in _AGENT_KEYS} for item in items]
    return {**settings, "items": scored, "variants": variants, "graders": _GRADERS}, exchanges


class _Reader:
    def __init__(self, run: Json, ledger: Ledger) -> None:
        self._run, self._ledger = run, ledger
        self._target, self._judge = ModelRef(**run["target"]), ModelRef(**run["judge"])

    def line(self, line: Json) -> Iterator[Exchange]:
        """A canary line's first asking, and those of its repeats that were made."""
        labels = enumerate(line.get("facts", ()), 1)
        facts = [{"id": f"f{n}", "text": label["text"]} for n, label in labels]
        payload = {"text": line["text"], "facts": facts} if facts else {"output": line["text"]}
        for repeat in range(self._run.get("votes", 3)):
            exchange = self._judged(Slot(line["id"], 0, line["judge"], repeat), payload)
            if exchange.attempts or not repeat:
                yield exchange

    def trial(self, item: Json, slot: Slot) -> Iterator[Exchange]:
        def ask(grader: str, role: str, text: str, facts: Sequence[Json]) -> list[Exchange]:
            place = Slot(slot.case, slot.iteration, role, 0, slot.variant, grader)
            return [self._judged(place, {"text": text, "facts": some}) for some in _batches(facts)]

        yield (target := self._targeted(item, slot))
        output, evidence = target.text, target.evidence
        if name := item.get("output_file"):
            state = evidence.files.get(name) if evidence else None
            output = (state.text or "") if state else ""
        facts = item["reference"]["reference_facts"]
        wanted = (*facts, *item.get("criteria", ()), *item.get("forbidden", ()))
        if output.strip():
            place = replace(slot, role="extractor", grader="claims")
            parts = [self._judged(place, {"output": p}) for p in _parts(output)] if facts else []
            yield from parts
            yield from ask("facts", "recall", output, [_fact(f["id"], f["text"]) for f in wanted])
            if parts and all(part.answered for part in parts):
                grounding = _grounding(item, self._run["grounding"], evidence)
                yield from ask("claims", "precision", grounding, _claims(parts))
        if item.get("oracles"):  # asked only where one failed
            asked = ask("completion", "recall", target.text, [_CLAIM_OF_SUCCESS])
            yield from (exchange for exchange in asked if exchange.attempts)

    def _targeted(self, item: Json, slot: Slot) -> Exchange:
        prompt = {"system": "", "hash": ""} if slot.variant else self._run["prompts"]["target"]
        files, texts, commands = _capture(item)
        context = {
            "skill": None if slot.variant else self._run["hashes"].get("skill"),
            "agent": {key: item[key] for key in _AGENT_KEYS if key in item},
            "files": files,
            "texts": texts,
        }
        request = Request(
            slot,
            self._target,
            {"input": item["input"]["snapshot"]},
            prompt.get("system", ""),
            context=json.loads(json.dumps({k: v for k, v in context.items() if v}, default=float)),
        )
        key = _target_key(request, prompt["hash"], commands)
        return self._ledger.exchange(replace(request, key=key))

    def _judged(self, slot: Slot, payload: Json) -> Exchange:
        role, prompt = slot.role, self._run["prompts"][slot.role]
        asked = (slot, self._judge, payload, prompt["system"], _INSTRUCTIONS[role], _SCHEMAS[role])
        key = _eval_key(Request(*asked), prompt["hash"])
        return self._ledger.exchange(Request(*asked, key=key))


def _fact(name: str, text: str) -> Json:
    return {"id": name, "text": text}


def _capture(item: Json) -> tuple[list[str], list[str], list[list[str]]]:
    """The files that were looked at, those whose text was kept, and the commands that were run."""
    texts, paths, commands = {item.get("output_file")}, set[str](), []
    for check in (*item.get("checks", ()), *item.get("oracles", ())):
        kind = check["type"].removeprefix("not_")
        if kind in ("file_exists", "file_absent", "file_unchanged"):
            paths.add(check["path"])
        elif kind == "command_succeeds" and check["command"] not in commands:
            commands.append(check["command"])
        named = (*map(check.get, ("file", "source", "schema")), *check.get("sources", ()))
        texts.update(name for name in named if isinstance(name, str))
    kept = sorted(filter(None, texts))
    return sorted({*paths, *kept}), kept, commands


def _batches(facts: Sequence[Json]) -> list[list[Json]]:
    count, size = -(-len(facts) // _MOST_FACTS), len(facts)
    return [list(facts[size * n // count : size * (n + 1) // count]) for n in range(count)]


def _parts(text: str) -> list[str]:
    pieces, start = [], 0
    while len(text) - start > _MOST_CHARACTERS:
        earliest, latest = start + _MOST_CHARACTERS // 2, start + _MOST_CHARACTERS
        found = (list(re.compile(cut).finditer(text, earliest, latest)) for cut in _CUTS)
        end = next((matches[-1].end() for matches in found if matches), latest)
        pieces.append(text[start:end])
        start = end
    return list(dict.fromkeys(filter(str.strip, (*pieces, text[start:]))))


def _claims(parts: Sequence[Exchange]) -> list[Json]:
    claims = _extracted(parts[0].text)
    for part in parts[1:]:
        seen = set(map(_fold, claims))
        claims += [claim for claim in _extracted(part.text) if _fold(claim) not in seen]
    return [_fact(f"f{n}", claim) for n, claim in enumerate(claims, 1)]


def _extracted(reply: str) -> list[str]:
    """Of an accepted reply, which held one such object. Scoring reports one that was altered."""
    position = 0
    while start := re.compile(r'\{\s*"').search(reply, position):
        position = start.end()
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            value, position = json.JSONDecoder().raw_decode(reply, start.start())
            return [fact["text"] for fact in value["facts"]]
    return []


def _fold(text: str) -> str:
    def emphasis(match: re.Match[str]) -> str:
        before, after = text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
        joins_digits = before.isdigit() and after.isdigit()
        in_name = match[0] == "_" and before.isalnum() and after.isalnum()
        stands_alone = before == after == " " and text[: match.start()].rstrip()[-1:].isdigit()
        return match[0] if joins_digits or in_name or stands_alone else ""

    text = unicodedata.normalize("NFD", text.translate(_MARKS))
    text = unicodedata.normalize("NFC", text.casefold())
    return " ".join(re.sub(r"[*_`]+|~~", emphasis, text).split())


def _grounding(item: Json, mode: str, evidence: Evidence | None) -> str:
    facts = "\n".join(fact["text"] for fact in item["reference"]["reference_facts"])
    if mode == "reference":
        return facts
    parts, written = [item["input"]["snapshot"]], set[str]()
    for file in item.get("files", ()):
        data = file["content"].encode("utf-8") if "content" in file else b64decode(file["base64"])
        with suppress(AissertError):  # not text
            parts += [f"\n\nFile {file['path']}:\n", decode(data, file["path"])]
    for call in evidence.tool_calls if evidence else ():
        written.update(text for text in _strings(call.arguments) if len(text) >= _SHORTEST_ECHO)
        if call.tool.startswith("mcp__"):
            reply = call.result
            for text in sorted(written, key=lambda text: (-len(text), text)):
                reply = reply.replace(text, "[the agent's own words]")
            parts += [f"\n\nReply from {call.tool}:\n", reply]
    return Joined((*parts, "\n\n", facts))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
