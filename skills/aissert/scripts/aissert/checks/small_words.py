"""Words that say nothing alone, and words that turn a sentence round, in the major languages."""

from __future__ import annotations

import re

# Negations, "yes" and words such as "all" or "must" are not here: each can be a whole answer.
_FUNCTION_WORDS = {
    "en": "a an the this that these those it its he she they we you i me him her them us his their"
    " our your my is are was were be been being am has have had do does did will would of to in on"
    " at by for with from as into about and or but so if then than there which who what also"
    " s re ve ll d m",
    "de": "der die das den dem des ein eine einen einem einer und oder ist sind zu von mit im auf"
    " für es sie er",
    "fr": "le la les l un une du de et ou est sont à au aux en dans que qui ce il elle pour sur",
    "es": "el los las lo una del al y o es son por para con se su",
    "pt": "os um uma da dos na em é são com ao",
    "it": "gli di della e è che per",
    "nl": "het een van op te dat",
    "pl": "w z jest się",
    "tr": "ve bir bu ile",
    "id": "dan yang ini itu",
    "ru": "и в на с по к у о а что это он она из",
    "ar": "في من على إلى و أن هذا هو",
    "hi": "का की के है हैं में और को से यह",
    "ko": "은 는 이 가 을 를 의 에 그 그리고",
}
_SPACED = frozenset(word for words in _FUNCTION_WORDS.values() for word in words.split())
_PARTICLES = (
    r"(?:です|ます|これ|それ|この|その|[のはがをにでともへ的了是在和与與这這那个個]|และ|ที่|ของ)+"
)
_NOT = (
    r"\b(?:not|no|never|cannot|none|neither|nor|nicht|nie|niemals|kein\w{0,2}|ne|pas|jamais"
    r"|aucune?|non|nunca|não|niet|geen|не|нет|никогда|لا|لم|لن|ليس|안|못)\b|n't\b|\bn'|नहीं"
    r"|[不没沒未无無非别別勿]|ない|ません|ไม่"
)
_WITHOUT = r"\b(?:without|hardly|ohne|sans|sin|sem|senza|без)\b"


def is_function_word(word: str) -> bool:
    """For a folded word, or a run of an unspaced script."""
    return word in _SPACED or bool(re.fullmatch(_PARTICLES, word))


def negates_what_precedes(words: str) -> bool:
    """Whether these folded words begin with a negation."""
    return bool(re.match(_NOT, words))


def negates_what_follows(words: str) -> bool:
    """Whether these folded words hold a negation."""
    return bool(re.search(f"{_NOT}|{_WITHOUT}", words))
