"""The simulated user. A model picks a move, and Python writes the message.

So it cannot invent, and it tells a fact only beside the question that asks for it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..checks.quotes import says_enough, source_of
from ..core.request import Request, Slot
from ..formats.fields import describe
from ..runs.attempts import Objection
from ..runs.exchange import Exchange
from .items import SimulatedUser
from .prompts import Judges
from .replies import BadReply, objection_to, only_object, require_fit, stored
from .schemas import AGREE, CHOOSE, STOP, TELL, UNKNOWN
from .transcript import in_plain_words
from .verdicts import BARRED, quotable

_FIXED_WORDS = {AGREE: "Yes, go ahead.", UNKNOWN: "I don't know. Use your own judgement.", STOP: ""}


@dataclass(frozen=True)
class Move:
    """`told` are the ids of the facts in `message`, and `quote` the question for them."""

    action: str
    message: str
    told: tuple[str, ...] = ()
    quote: str = ""


def request_for(
    user: SimulatedUser, conversation: Sequence[Mapping[str, str]], slot: Slot, judges: Judges
) -> Request:
    """It is not told which facts are needed, nor anything that is expected of the agent."""
    text, barred = in_plain_words(conversation)
    knows = [{"id": fact.id, "text": fact.text} for fact in user.knows]
    payload = {"goal": user.goal, "knows": knows, "text": text}
    return judges.request(slot, payload, **{BARRED: barred}, last=conversation[-1]["text"])


def review_move(request: Request, text: str) -> Objection | None:
    return objection_to(read_move, request, text)


def move_in(exchange: Exchange) -> Move:
    """Of one that was answered."""
    return exchange.read(_stored_move)


def _stored_move(exchange: Exchange) -> Move:
    return stored(read_move, exchange)


def read_move(request: Request, text: str) -> Move:
    reply = {"ids": [], "quote": ""}
    reply |= {key: v for key, v in only_object(text, "action").items() if v is not None}
    require_fit(reply, request)
    action, quote, ids = (
        str(reply["action"]),
        str(reply["quote"]),
        tuple(dict.fromkeys(reply["ids"])),
    )
    if ids and action != TELL:
        raise BadReply(f'"{action}" takes no ids, since a reply makes one move')
    if action == CHOOSE:
        return Move(action, _as_written(quote, request.context["last"], "option"), quote=quote)
    if action != TELL:
        return Move(action, _FIXED_WORDS[action])
    knows = {fact["id"]: fact["text"] for fact in request.payload["knows"]}
    if not ids or not all(name in knows for name in ids):
        raise BadReply(
            f'"tell" needs one or more of the ids in "knows": {", ".join(knows) or "none"}'
        )
    asked = quotable(request)
    if not says_enough(question := _as_written(quote, asked, "question"), "What is asked", asked):
        raise BadReply(f"the quote {describe(quote)} is too slight. Quote the whole question")
    return Move(action, "\n".join(knows[name] for name in ids), ids, question)


def _as_written(quote: str, text: str, what: str) -> str:
    """The agent's own spelling of it."""
    span = source_of(text).first(quote)
    if span is None:
        raise BadReply(f"the quote {describe(quote)} is no {what} of the agent's, word for word")
    return text[span[0] : span[1]].strip()
