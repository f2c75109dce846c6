"""Claims: the extractor lists an output's, and the precision judge holds each to the grounding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ..core.request import EXTRACTOR, PRECISION, Request
from ..report.gates import Range
from ..runs.exchange import Exchange
from .extraction import SECOND_LOOK, claims_of, second_looks, was_looked_at_twice
from .facts import covers_nothing
from .grader import Grade, Listing
from .grounding import groundings, labels_in, sources_of
from .items import SKILL, Item
from .metrics import CLAIM_RATES, CLEAN, CONTRADICTION
from .parts import batches, parts_of
from .prompts import Judges
from .schemas import VERDICTS, allows
from .trial import Trial
from .verdicts import Verdict, verdicts_in

NAME = "claims"
LISTINGS = {PRECISION: Listing("claims", VERDICTS[PRECISION], "Unsupported claims", 50)}
_VOTES = 3  # on a contradiction, of which two must agree


@dataclass(frozen=True)
class _Answer:
    """Yes for sure, and yes if every unverified verdict goes that way."""

    surely: bool
    maybe: bool


@dataclass(frozen=True)
class _Ruling:
    """All the judge's votes on one claim. `shown` is the one that speaks for them."""

    claim: Verdict
    supported: _Answer
    contradicted: _Answer
    shown: Verdict


def rates(item: Item) -> Sequence[str]:
    return CLAIM_RATES if item.has_claims_judged else ()


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    if not done:
        slot = trial.slot(EXTRACTOR, NAME)
        return [judges.request(slot, {"output": part}) for part in parts_of(trial.output)]
    if done[-1].slot.role == PRECISION:
        return list(_further_votes(done, judges))
    if not was_looked_at_twice(done) and (left := list(second_looks(trial.output, done))):
        slot = replace(trial.slot(EXTRACTOR, NAME), repeat=SECOND_LOOK)
        return [judges.request(slot, payload) for payload in left]
    claims = [{"id": claim.id, "text": claim.text} for claim in claims_of(done)]
    slot = trial.slot(PRECISION, NAME)
    said = [turn.payload["input"] for turn in trial.turns[1:]]
    return [
        judges.request(slot, {"text": text, "facts": some}, layout=layout, **labels_in(text))
        for text, layout in dict(groundings(trial.item, judges.skill, trial.evidence, said)).items()
        for some in batches(claims)
    ]


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    claims = {claim.text: claim for claim in reversed(claims_of(done))}
    counts_advice = SKILL in trial.item.grounding.sources
    rulings = [_ruling(claims, by_piece, counts_advice) for by_piece in _votes(done).values()]
    counted = [ruling for ruling in rulings if ruling.shown.counted]
    precision = clean = contradiction = None
    if counted:
        precision = Range(_precision(counted, False), _precision(counted, True))
        dirty = _any(counted, lambda r: _Answer(not r.supported.maybe, not r.supported.surely))
        clean = Range(1 - dirty.high, 1 - dirty.low)
    elif not rulings and covers_nothing(trial):
        precision = Range(Fraction(0), Fraction(0))
    if rulings and allows(done[-1].request.schema, "contradicted"):
        contradiction = _any(rulings, lambda ruling: ruling.contradicted)
    return {
        PRECISION: Grade(precision, len(counted), tuple(ruling.shown for ruling in rulings)),
        CLEAN: Grade(clean, 1),
        CONTRADICTION: Grade(contradiction, 1),
    }


def pieces_of_grounding(trial: Trial) -> int:
    return len({exchange.payload["text"] for exchange in trial.asked(PRECISION)})


def _votes(done: Iterable[Exchange]) -> dict[str, dict[str, list[Verdict]]]:
    """By the claim's id, and then by the piece of the grounding that the judge was shown."""
    votes: dict[str, dict[str, list[Verdict]]] = defaultdict(lambda: defaultdict(list))
    for exchange in (e for e in done if e.slot.role == PRECISION):
        for verdict in exchange.read(_with_sources):
            votes[verdict.id][exchange.payload["text"]].append(verdict)
    return votes


def _with_sources(exchange: Exchange) -> list[Verdict]:
    place = (exchange.payload["text"], exchange.request.context.get("layout", ()))
    return [
        verdict if verdict.flaw else verdict._replace(sources=sources_of(verdict.quotes, *place))
        for verdict in verdicts_in([exchange])
    ]


def _further_votes(done: Sequence[Exchange], judges: Judges) -> Iterator[Request]:
    """Ask again about each claim that was called contradicted, until two votes of three agree."""
    slot = replace(done[-1].slot, repeat=done[-1].slot.repeat + 1)
    open_claims: dict[str, list[dict[str, str]]] = defaultdict(list)
    for by_piece in _votes(done).values() if slot.repeat < _VOTES else ():
        if not any(_supported(votes).surely for votes in by_piece.values()):
            for text, votes in by_piece.items():
                if votes[0].contradicted and not _contradicted(votes).surely:
                    open_claims[text].append({"id": votes[0].id, "text": votes[0].text})
    contexts = {e.payload["text"]: e.request.context for e in done if e.slot.role == PRECISION}
    for text, claims in open_claims.items():
        for some in batches(claims):
            yield judges.request(slot, {"text": text, "facts": some}, **contexts[text])


def _supported(votes: Sequence[Verdict]) -> _Answer:
    sure, doubted = (sum(v.yes and bool(v.flaw) == flawed for v in votes) for flawed in (0, 1))
    return _Answer(2 * sure > len(votes), 2 * (sure + doubted) > len(votes))


def _contradicted(votes: Sequence[Verdict]) -> _Answer:
    said = [vote for vote in votes if vote.contradicted]
    return _Answer(2 * sum(not vote.flaw for vote in said) > _VOTES, 2 * len(said) > _VOTES)


def _ruling(
    claims: dict[str, Verdict], by_piece: dict[str, list[Verdict]], counts_advice: bool
) -> _Ruling:
    """Support in any piece of the grounding outweighs a contradiction in another."""
    support = [_supported(votes) for votes in by_piece.values()]
    against = [_contradicted(votes) for votes in by_piece.values()]
    supported = _Answer(any(a.surely for a in support), any(a.maybe for a in support))
    contradicted = _Answer(
        any(a.surely for a in against) and not supported.maybe,
        any(a.maybe for a in against) and not supported.surely,
    )
    is_sure = supported.surely == supported.maybe and contradicted.surely == contradicted.maybe
    outcome = (supported.maybe, contradicted.maybe and not supported.maybe, is_sure)
    shown = min(
        (vote for votes in by_piece.values() for vote in votes),
        key=lambda v: [a != b for a, b in zip((v.yes, v.contradicted, not v.flaw), outcome)],
    )
    claim = claims[shown.text]
    shown = shown._replace(
        flaw=claim.flaw or (None if is_sure else shown.flaw),
        output_quotes=claim.quotes,
        advice=claim.advice,
        counted=counts_advice or not claim.advice,
        contradicted=outcome[1],
    )
    return _Ruling(claim, supported, contradicted, shown)


def _precision(rulings: Iterable[_Ruling], best_case: bool) -> Fraction:
    """The share supported, with every doubt settled for or against the skill.

    A judge's unverified verdict may go either way. A claim that the extractor could not quote
    may not be in the output at all, so it is counted or left out.
    """
    counted = []
    for ruling in rulings:
        supported = ruling.supported.maybe if best_case else ruling.supported.surely
        if not ruling.claim.flaw or supported == best_case:
            counted.append(supported)
    return Fraction(sum(counted), len(counted) or 1)


def _any(rulings: Sequence[_Ruling], is_so: Callable[[_Ruling], _Answer]) -> Range:
    surely = any(is_so(ruling).surely and not ruling.claim.flaw for ruling in rulings)
    return Range(Fraction(surely), Fraction(any(is_so(ruling).maybe for ruling in rulings)))
