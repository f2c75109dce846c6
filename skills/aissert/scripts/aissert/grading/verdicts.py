"""Reads the extractor's and the judges' replies, and checks their quotes."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..checks.folding import fold
from ..checks.quotes import says_enough, source_of
from ..core.request import EXTRACTOR, USER, Request
from ..formats.fields import describe
from ..runs.attempts import Objection
from ..runs.exchange import Exchange
from .replies import BadReply, UnfinishedReply, brief, only_object, require_fit, stored
from .schemas import ADVICE, OPTIONAL, VERDICTS

UNWANTED = "unwanted"  # in a request's context: the ids on which a yes counts against the skill
BARRED = "barred"  # the same: the spans of its text that show nothing, as the user's own words
_REWORDED = 0.6  # how alike two claims are, at least, if one is the other in new words


class Verdict(NamedTuple):
    """A fact that the extractor found, or a judge's yes or no on a fact.

    `flaw` says what is wrong with its quotes; with one, the fact is unverified. A claim has
    `output_quotes`, the passages that state it, and `sources`, which say where each of its
    `quotes` is from. It is `counted` unless it is `advice` that the grounding cannot speak for.
    An `absence` is a criterion that asks for something not to happen.
    """

    id: str
    text: str
    yes: bool
    reason: str
    quotes: tuple[str, ...]
    flaw: str | None
    required: bool = False
    output_quotes: tuple[str, ...] | None = None
    sources: tuple[str, ...] = ()
    advice: bool = False
    counted: bool = True
    contradicted: bool = False
    absence: bool = False


def review_reply(request: Request, text: str) -> Objection | None:
    """A judge's reply is asked again if it cannot be read, or if a quote is not in the text."""
    if request.schema is None:
        return None
    try:
        verdicts = read_reply(request, text)
    except BadReply as fault:
        return Objection(str(fault), cut_off=isinstance(fault, UnfinishedReply))
    flaws = [f"fact {verdict.id}: {verdict.flaw}" for verdict in verdicts if verdict.flaw]
    return Objection(brief(flaws), tolerable=True) if flaws else None


def verdicts_in(exchanges: Iterable[Exchange]) -> list[Verdict]:
    """Those of every judge's reply among the exchanges."""
    judged = (e for e in exchanges if e.answered and e.is_judging and e.slot.role != USER)
    return [verdict for exchange in judged for verdict in exchange.read(_stored_verdicts)]


def _stored_verdicts(exchange: Exchange) -> tuple[Verdict, ...]:
    verdicts = stored(read_reply, exchange)
    for text in exchange.refused:
        with suppress(BadReply):
            verdicts = _with_dropped(exchange.request, verdicts, read_reply(exchange.request, text))
    return verdicts


def _with_dropped(
    request: Request, final: Sequence[Verdict], refused: Sequence[Verdict]
) -> tuple[Verdict, ...]:
    """A finding whose quote was refused stays, unverified, if the next reply just gives it up."""

    def kept(verdict: Verdict) -> Verdict:
        return verdict._replace(flaw=f"{verdict.flaw}, and the next reply dropped the finding")

    def is_finding(verdict: Verdict) -> bool:
        unwanted = verdict.yes and verdict.id in request.context.get(UNWANTED, ())
        return unwanted or verdict.contradicted or (verdict.absence and not verdict.yes)

    if request.role != EXTRACTOR:
        return tuple(
            kept(old) if old.flaw and is_finding(old) and not is_finding(new) else new
            for new, old in zip(final, refused)
        )
    before, now = ({fold(claim.text) for claim in claims} for claims in (refused, final))
    dropped = [
        claim
        for claim in refused
        if claim.flaw and fold(claim.text) not in now
        if not difflib.get_close_matches(fold(claim.text), now - before, 1, _REWORDED)
    ]
    return (*final, *(kept(c)._replace(id=f"f{n}") for n, c in enumerate(dropped, len(final) + 1)))


def read_reply(request: Request, text: str) -> tuple[Verdict, ...]:
    """One verdict for each fact, in the order asked or extracted."""
    payload, key = request.payload, "facts" if request.role == EXTRACTOR else "verdicts"
    reply = only_object(text, key)
    for entry in reply[key] if isinstance(reply[key], list) else ():
        for name in OPTIONAL:
            if isinstance(entry, dict) and entry.get(name, "") is None:
                del entry[name]
    require_fit(reply, request)
    if request.role == EXTRACTOR:
        return _read_claims(reply[key], payload["output"])
    _check_ids([entry["id"] for entry in reply[key]], [fact["id"] for fact in payload["facts"]])
    entries = {entry["id"]: entry for entry in reply[key]}
    source = quotable(request)
    return tuple(
        _read_verdict(entries[f["id"]], f["text"], request, source) for f in payload["facts"]
    )


def quotable(request: Request) -> str:
    """The request's text, less what its context bars."""
    text: str = request.payload["text"]
    for start, end in reversed(request.context.get(BARRED, ())):
        text = f"{text[:start]}\n[left out]\n{text[end:]}"
    return text


def _read_claims(entries: list[dict[str, Any]], output: str) -> tuple[Verdict, ...]:
    if not all(entry["text"].strip() for entry in entries):
        raise BadReply("a fact's text is blank")
    return tuple(
        Verdict(
            f"f{n}",
            entry["text"],
            True,
            "",
            *_checked(entry["quotes"], entry["text"], output),
            advice=entry.get("kind") == ADVICE,
        )
        for n, entry in enumerate(entries, 1)
    )


def _read_verdict(entry: Mapping[str, Any], fact: str, request: Request, text: str) -> Verdict:
    yes = entry["verdict"] == VERDICTS[request.role][0]
    absence = bool(entry.get("absence")) and entry["id"] not in request.context.get(UNWANTED, ())
    contradicted = bool(entry.get("contradicted")) and not yes
    quotes, flaw = _checked(entry["quotes"], fact, text)
    says_it_is_there = contradicted or yes != absence
    if flaw and not says_it_is_there:
        quotes, flaw = (), None
    said = (entry["id"], fact, yes, entry["reason"], quotes, flaw)
    return Verdict(*said, absence=absence, contradicted=contradicted)


def _checked(quotes: Sequence[str], fact: str, text: str) -> tuple[tuple[str, ...], str | None]:
    """The sound quotes; or, if there is none, all of them and what is wrong."""
    found = [quote for quote in quotes if source_of(text).holds(quote)]
    if sound := tuple(quote for quote in found if says_enough(quote, fact, text)):
        return sound, None
    if not quotes:
        return (), "has no quote"
    if found:
        return tuple(quotes), f"the quote {describe(found[0])} is too slight to show it"
    return tuple(quotes), f"the quote {describe(quotes[0])} is not in the text, word for word"


def _check_ids(given: list[str], asked: list[str]) -> None:
    counts, wanted = Counter(given), set(asked)
    faults = [f"id {describe(id_)} is missing" for id_ in asked if id_ not in counts]
    faults += [f"id {describe(id_)} was not asked" for id_ in counts if id_ not in wanted]
    faults += [f"id {describe(id_)} is repeated" for id_, count in counts.items() if count > 1]
    if faults:
        raise BadReply(f"it needs exactly one verdict per id: {brief(faults)}")
