"""Whether the agent asked for what it needed to know. The simulated user's moves show it."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.request import USER, Request
from ..runs.exchange import Exchange
from .grader import Grade, Listing, share
from .items import Item
from .metrics import ELICITED
from .prompts import Judges
from .simulated_user import move_in
from .trial import Trial
from .verdicts import Verdict

LISTINGS = {
    ELICITED: Listing("elicited", ("told", "untold"), "Never asked for", 45, "Must ask for: ")
}


def rates(item: Item) -> list[str]:
    return [ELICITED] if item.user and item.user.needed else []


def requests(trial: Trial, done: Sequence[Exchange], judges: Judges) -> list[Request]:
    return []


def score(trial: Trial, done: Sequence[Exchange]) -> dict[str, Grade]:
    user, verdicts = trial.item.user, []
    assert user, "only an item with a user has this rate"
    moves = list(enumerate(map(move_in, trial.asked(USER)), 1))
    for fact in (fact for fact in user.knows if fact.id in user.needed):
        turn, move = next(((n, move) for n, move in moves if fact.id in move.told), (0, None))
        is_told = 0 < turn < len(trial.turns)
        reason = f"It asked in turn {turn}" if move else "It never asked"
        reason += ", when the user had no reply left." if move and not is_told else "."
        verdicts.append(
            Verdict(fact.id, fact.text, is_told, reason, (move.quote,) if move else (), None)
        )
    return {ELICITED: share(verdicts)}
