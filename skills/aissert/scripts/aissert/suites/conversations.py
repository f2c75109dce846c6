"""Reads what the user says after a case's input: scripted turns, or a simulated user."""

from __future__ import annotations

from ..formats.fields import Fields
from ..grading.items import Fact, SimulatedUser

_USUAL_REPLIES = 6


def parse_conversation(fields: Fields) -> tuple[tuple[str, ...], SimulatedUser | None]:
    turns = fields.texts("turns")
    if turns and fields.has("user"):
        fields.fail("user", 'cannot go with "turns", which says what the user says. Keep one.')
    return turns, parse_user(fields.object("user")) if fields.has("user") else None


def parse_user(fields: Fields) -> SimulatedUser:
    knows, needed = dict[str, Fact](), []
    for number, entry in enumerate(fields.objects("knows"), 1):
        fact = Fact(entry.text("id") or f"k{number}", entry.text("text", True))
        if knows.setdefault(fact.id, fact) is not fact:
            entry.fail("id", f'"{fact.id}" is a duplicate. Give each fact its own id.')
        needed += [fact.id] if entry.flag("needed") else []
        entry.warn_of_unknown_keys()
    replies = fields.integer("max_replies", 1) or _USUAL_REPLIES
    user = SimulatedUser(fields.text("goal", True), tuple(knows.values()), tuple(needed), replies)
    fields.warn_of_unknown_keys()
    return user
