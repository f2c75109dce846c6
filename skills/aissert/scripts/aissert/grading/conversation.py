"""Takes a trial from its input to the agent's last answer, with a request for each turn."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..core.evidence import FINISHED
from ..core.request import LOCAL, ORACLE, TARGET, USER, Request, TrialRef
from ..runs.exchange import Ask, Exchange
from .items import Item
from .prompts import Judges
from .schemas import STOP
from .simulated_user import move_in, request_for
from .trial import Trial

_MOST_STARTS = 3


def played(item: Item, first: Request, judges: Judges, ask: Ask) -> Trial:
    """The trial as far as the replies go. It starts over if its host has lost the conversation."""
    trial, starts = _from_the_start(Trial(item, ask(first)), judges, ask), 1
    while trial.answer.was_lost and starts < _MOST_STARTS:
        starts += 1
        again = replace(first, key="", context={**first.context, "start": starts})
        lost = (*trial.abandoned, trial.target, *trial.later)
        trial = _from_the_start(Trial(item, ask(again), abandoned=lost), judges, ask)
    return trial


def ran_out(trial: Trial) -> bool:
    """Whether the simulated user would have replied once more, if it could."""
    moves = trial.asked(USER)
    return len(moves) == len(trial.turns) and move_in(moves[-1]).action != STOP


def conversation_json(trial: Trial) -> dict[str, Any]:
    said: list[dict[str, Any]] = [dict(message) for message in trial.conversation]
    for message, move in zip(said[2::2], map(move_in, trial.asked(USER))):
        message |= {"action": move.action, "ids": move.told, "quote": move.quote}
    return {"conversation": said, "out_of_replies": ran_out(trial)}


def _from_the_start(trial: Trial, judges: Judges, ask: Ask) -> Trial:
    while trial.item.conversation and trial.has_run and (request := _next(trial, judges)):
        trial = replace(trial, later=(*trial.later, ask(request)))
    return trial


def _next(trial: Trial, judges: Judges) -> Request | None:
    item, last, turns = trial.item, trial.exchanges[-1], len(trial.turns)
    if last.slot.role == ORACLE:
        return None
    if item.user and last.slot.role == TARGET:
        slot = replace(last.slot, role=USER)
        request = request_for(item.user, trial.conversation, slot, judges)
        return replace(request, context={**request.context, "after": _identity(last)})
    if turns < item.most_turns and _can_go_on(trial.answer):
        message = move_in(last).message if item.user else item.turns[turns - 1]
        if message:
            return _turn(trial, message)
    return _ending(trial)


def _can_go_on(answer: Exchange) -> bool:
    """A scenario's session may have been cancelled, or its script have gone wrong."""
    outcome = answer.evidence and answer.evidence.outcome
    return not outcome or (outcome.ending == FINISHED and not outcome.fault)


def _turn(trial: Trial, message: str) -> Request:
    first, answer = trial.target.request, trial.answer
    return replace(
        first,
        slot=replace(first.slot, repeat=len(trial.turns)),
        payload={"input": message, "history": trial.conversation},
        context={"after": _identity(answer)},  # which stands for the skill and the workspace too
        key="",
        trial=TrialRef(answer.key, answer.evidence) if answer.evidence else None,
    )


def _ending(trial: Trial) -> Request | None:
    """A request with no command to run, which frees the agent that waits in its workspace."""
    answer = trial.answer
    if not answer.evidence:
        return None
    return Request(
        replace(answer.slot, role=ORACLE),
        LOCAL,
        {"commands": []},
        context={"trial": _identity(answer)},
        workspace=trial.target.request.workspace,
        trial=TrialRef(answer.key, answer.evidence),
    )


def _identity(exchange: Exchange) -> str:
    return exchange.call.identity if exchange.call else ""
