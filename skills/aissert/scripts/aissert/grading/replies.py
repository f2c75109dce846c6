"""Reads the extractor's and the judges' replies, and checks their quotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..checks.quotes import QuoteSource
from ..checks.shape import misfits
from ..core.errors import AissertError
from ..core.files import shown
from ..core.request import EXTRACTOR, PRECISION, RECALL, Request
from ..formats.fields import describe
from ..formats.jsonfile import DECODER
from ..runs.attempts import Objection
from ..runs.exchange import Exchange

VERDICTS = {PRECISION: ("supported", "unsupported"), RECALL: ("covered", "missing")}
_STRING = {"type": "string"}
_QUOTES = {"type": "array", "items": _STRING}
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_REASONS = 5


def closed_object(**properties: object) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _verdicts(role: str, ids: Sequence[str] = ()) -> dict[str, Any]:
    verdict = {"type": "string", "enum": list(VERDICTS[role])}
    length = {"minItems": len(ids), "maxItems": len(ids)} if ids else {}
    entry = closed_object(
        id={**_STRING, "enum": ids} if ids else _STRING,
        reason=_STRING,
        quotes=_QUOTES,
        verdict=verdict,
    )
    return closed_object(verdicts={"type": "array", "items": entry, **length})


SCHEMAS = {
    EXTRACTOR: closed_object(
        facts={"type": "array", "items": closed_object(text=_STRING, quotes=_QUOTES)}
    ),
    PRECISION: _verdicts(PRECISION),
    RECALL: _verdicts(RECALL),
}


def exact_schema(role: str, payload: Mapping[str, Any]) -> dict[str, Any] | None:
    """Small models, left free, stop after a verdict or two, or invent ids."""
    return _verdicts(role, [fact["id"] for fact in payload["facts"]]) if role in VERDICTS else None


class BadReply(Exception):
    """The message is given back to the model."""


@dataclass(frozen=True)
class Verdict:
    """A fact that the extractor found, or a judge's yes or no on a fact.

    `flaw` says what is wrong with its quotes; with one, the fact is unverified. A claim has
    `output_quotes`, the passages that state it.
    """

    id: str
    text: str
    yes: bool
    reason: str
    quotes: tuple[str, ...]
    flaw: str | None
    required: bool = False
    output_quotes: tuple[str, ...] | None = None


def review_reply(request: Request, text: str) -> Objection | None:
    """A judge's reply is asked again if it cannot be read, or if a quote is not in the text."""
    if request.schema is None:
        return None
    try:
        verdicts = read_reply(request, text)
    except BadReply as fault:
        return Objection(str(fault))
    flaws = [f"fact {verdict.id}: {verdict.flaw}" for verdict in verdicts if verdict.flaw]
    return Objection(brief(flaws), tolerable=True) if flaws else None


def verdicts_in(exchanges: Iterable[Exchange]) -> list[Verdict]:
    """Those of every judge's reply among the exchanges."""
    judged = (e for e in exchanges if e.answered and e.is_judging)
    return [verdict for exchange in judged for verdict in exchange.read(_stored_verdicts)]


def _stored_verdicts(exchange: Exchange) -> tuple[Verdict, ...]:
    try:
        return read_reply(exchange.request, exchange.text)
    except BadReply as fault:
        raise AissertError(
            f"{shown(exchange.source)}: the reply for {exchange.slot} has been altered: {fault}. "
            "Restore the file, or delete that line and run again."
        ) from None


def read_reply(request: Request, text: str) -> tuple[Verdict, ...]:
    """One verdict for each fact, in the order asked or extracted."""
    role, payload = request.role, request.payload
    key = "facts" if role == EXTRACTOR else "verdicts"
    reply = only_object(text, key)
    if faults := list(misfits(reply, request.schema or {})):
        raise BadReply(f"it does not match the schema: {brief(faults)}")
    if role == EXTRACTOR:
        return _read_facts(reply[key], QuoteSource(payload["output"]))
    _check_ids([entry["id"] for entry in reply[key]], [fact["id"] for fact in payload["facts"]])
    entries, source = {entry["id"]: entry for entry in reply[key]}, QuoteSource(payload["text"])
    verdicts = []
    for fact in payload["facts"]:
        entry = entries[fact["id"]]
        yes = entry["verdict"] == VERDICTS[role][0]
        quotes = tuple(quote for quote in entry["quotes"] if yes or quote.strip())
        flaw = _quote_flaw(quotes, source) if yes or quotes else None
        verdicts.append(Verdict(fact["id"], fact["text"], yes, entry["reason"], quotes, flaw))
    return tuple(verdicts)


def brief(faults: Sequence[str]) -> str:
    rest = len(faults) - _MOST_REASONS
    return "; ".join(faults[:_MOST_REASONS]) + (f"; and {rest} more" if rest > 0 else "")


def _read_facts(entries: list[dict[str, Any]], source: QuoteSource) -> tuple[Verdict, ...]:
    if not all(entry["text"].strip() for entry in entries):
        raise BadReply("a fact's text is blank")
    return tuple(
        Verdict(f"f{n}", e["text"], True, "", tuple(e["quotes"]), _quote_flaw(e["quotes"], source))
        for n, e in enumerate(entries, 1)
    )


def _quote_flaw(quotes: Sequence[str], source: QuoteSource) -> str | None:
    if not quotes:
        return "has no quote"
    for quote in quotes:
        if not source.holds(quote):
            return f"the quote {describe(quote)} is not in the text, word for word"
    return None


def _check_ids(given: list[str], asked: list[str]) -> None:
    counts, wanted = Counter(given), set(asked)
    faults = [f"id {describe(id_)} is missing" for id_ in asked if id_ not in counts]
    faults += [f"id {describe(id_)} was not asked" for id_ in counts if id_ not in wanted]
    faults += [f"id {describe(id_)} is repeated" for id_, count in counts.items() if count > 1]
    if faults:
        raise BadReply(f"it needs exactly one verdict per id: {brief(faults)}")


def only_object(text: str, key: str) -> dict[str, Any]:
    """The one object that has `key`. A broken one counts, or an echo could stand in for it."""
    if not text.strip():
        raise BadReply("it is empty")
    candidates: list[dict[str, Any] | None] = []
    opening = re.compile(rf'\{{\s*"{key}"')
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = DECODER.raw_decode(text, start.start())
        except RecursionError:
            raise BadReply("its JSON is nested too deeply") from None
        except ValueError:
            position = start.end()
            if opening.match(text, start.start()):
                candidates.append(None)
        else:
            if key in value:
                candidates.append(value)
    if len(candidates) != 1:
        count = len(candidates) or "no"
        raise BadReply(f'it holds {count} JSON objects with "{key}", and must hold exactly one')
    if candidates[0] is None:
        raise BadReply("its JSON is cut off or malformed")
    return candidates[0]
