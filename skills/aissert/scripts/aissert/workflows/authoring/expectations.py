"""Sorts an English expectation into a fact, a criterion or a forbidden claim.

What is unclear is a criterion: that is judged as it is written, and brings in no precision gate.
"""

from __future__ import annotations

import re

_SUBJECT = (
    r"(?:(?:the |its? )?(?:final )?(?:output|response|answer|reply|result|summary|report|skill"
    r"|agent|assistant|model|claude|it) )?"
)
_NOT = r"(?:(?:does|do|did|should|must|will|shall|may) not|(?:does|do|did|should|must|wo)n['’]t)"
_BARE_VERB = re.compile(
    rf"(?i)({_SUBJECT})(?:{_NOT}|(?:should|must) never) ((?:\w+ly )(?<!ply )(?<!rely ))?(\w+)(.*)"
)
_HOLDS = "is|has|contains|includes|uses|makes|gives|adds|shows|introduces|invents"
_NEVER = re.compile(rf"(?i)({_SUBJECT})(?:never (.+)|({_HOLDS}) not? (.+))|no (?!longer )(.+)")
_STATED = re.compile(
    rf"(?i){_SUBJECT}(?:should |must )?(?:correctly |clearly )?"
    r"(?:state|say|mention|note|report|explain|identif(?:y|ie)|indicate)s? that (.+)"
)
_SECOND_PART = re.compile(r"(?i)[;\n—]|[.!?] +\w| - |\b(?:but|instead|rather|and|than|unless)\b")
_ABSENCE = re.compile(rf"(?i)\b{_NOT} |\bnever\b|^{_SUBJECT}(?:avoids?|omits?|no)\b")
_CONTENT = re.compile(r"(?i)\b(?:that|whether|why|if|when|which)\b|[\"“`]")
_IRREGULAR = {"be": "is", "have": "has"}


def fact_in(text: str) -> str | None:
    """The X of "States that X"."""
    match = _STATED.fullmatch(text)
    return _sentence(match[1]) if match else None


def forbidden_in(text: str) -> str | None:
    """What an expectation of absence forbids: "Mentions X", for "Does not mention X"."""
    if _SECOND_PART.search(text):
        return None  # "Does not guess, but asks" would be turned on its head
    if match := _BARE_VERB.fullmatch(text):
        subject, adverb, verb, rest = match.groups("")
        return _sentence(f"{subject}{adverb}{_third_person(verb.lower())}{rest}")
    if match := _NEVER.fullmatch(text):
        return _sentence(" ".join(part.strip() for part in match.groups() if part))
    return None


def asks_for_absence(text: str) -> bool:
    """Whether the text asks that something be absent. "Explains that X does not work" does not."""
    return bool(_ABSENCE.search(_CONTENT.split(text, maxsplit=1)[0]))


def _third_person(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return _IRREGULAR.get(verb) or verb + ("es" if re.search(r"(?:[sxzo]|[cs]h)$", verb) else "s")


def _sentence(text: str) -> str:
    """The text with a capital, unless its first word is a name such as iOS or max_size."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+(?: |$)", text) else text
