"""Rules of thumb on a fact's wording. They are for English, and err towards silence."""

from __future__ import annotations

import re

from .folding import fold

_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+(?:'t)?")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_NAME = re.compile(r"(?<=[\w,] )[a-z]?[A-Z][^\W\d_]+")
_FILLER = frozenset(re.findall(r"\w+", "a an the is are was were be been has have it its that of"))
_TURNS = re.compile(r"\d.*|.*n't|not?|never|cannot|only|without|non|may|might")
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve"
_STEM = 5
_MOSTLY = 0.75

_SINGULAR = r"(?:is|was|has|does|did|can|cannot|could|will|would|must|should|may)(?:n't)?"
_PLURAL = r"(?:are|were|have|do)(?:n't)?"
_AUXILIARY = re.compile(rf"\b(?:{_SINGULAR}|{_PLURAL})\b")
_VERB_LIKE = re.compile(r"\S+ .*\b[a-z]+(?:s|ed) \S")
_SENTENCES = re.compile(r"[a-z\d]{3}[.!?] +[A-Z]\w* \w+ \w|\w; +\w+ \w+ \w")
_JOINT = re.compile(r",? (?:and|but) ")
_SUBORDINATE = re.compile(r"\b(?:when|if|after|before|while|between|both|unless|until|because)\b")
_CLAUSE = re.compile(rf"(?:\S+ ){{0,3}}(?:{_SINGULAR}|(?P<plural>{_PLURAL}))\b")
_PREDICATE = re.compile(
    r"(?:it|they|he|she|also|then) \w+"
    r"|(?:the \w+ (?:\w+ )?)?[a-z]+(?:s|ed) (?:the|an?|all|no|\d+)\b"
)


def gist(text: str) -> frozenset[str]:
    """The words that carry the meaning, less their endings."""
    words = (word for word in _WORD.findall(fold(text)) if word not in _FILLER)
    return frozenset(re.sub(r"(?<=[a-z]{3})(?:ing|e[ds]|[es])$", "", word) for word in words)


def says_the_same(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether one gist adds little to the other. Swapping Android for iOS makes a new claim."""
    less, more = sorted((one, other), key=len)
    is_close = bool(less) and less <= more and len(less) >= _MOSTLY * len(more)
    return is_close and not any(map(_TURNS.fullmatch, more - less))


def is_compound(text: str) -> bool:
    """Whether it joins two claims. "Web and iOS" joins only two things."""
    text = re.sub(r'"[^"]*"|`[^`]*`|\([^()]*\)', "X", text)
    if _SENTENCES.search(text):
        return True
    for joint in _JOINT.finditer(text):
        left, right = text[: joint.start()], text[joint.end() :]
        if _SUBORDINATE.search(left.lower()):
            return False
        clause, certain = _CLAUSE.match(right), _AUXILIARY.search(left)
        if clause and (certain or (not clause["plural"] and _VERB_LIKE.match(left))):
            return True
        if _PREDICATE.match(right) and (certain or _VERB_LIKE.match(left)):
            return True
    return False


class Vocabulary:
    """The numbers and words of a text."""

    def __init__(self, text: str) -> None:
        words = _WORD.findall(fold(text))
        self._stems = {word[:length] for word in words for length in (3, _STEM)}
        self._numbers = {str(n) for n, word in enumerate(_COUNTS.split()) if word in words}
        for number in _NUMBER.findall(text):
            self._numbers.update(map(_plain, (number, *re.split("[,:]", number))))

    def lacks(self, fact: str) -> list[str]:
        numbers = [n for n in _NUMBER.findall(fact) if _plain(n) not in self._numbers]
        names = [name for name in _NAME.findall(fact) if not self._has(fold(name))]
        return list(dict.fromkeys((*numbers, *names)))

    def _has(self, name: str) -> bool:
        return name[:_STEM] in self._stems or name.removesuffix("s") in self._stems


def _plain(number: str) -> str:
    """A number in one spelling: 1,200.50 and 1200,5 become the same, as do 09:30 and 9:30."""
    number = re.sub(r",(?=\d{3}(?!\d))", "", number).replace(",", ".")
    if number.count(".") == 1:
        number = number.rstrip("0").rstrip(".")
    return re.sub(r"^0+(?=\d)", "", number)
