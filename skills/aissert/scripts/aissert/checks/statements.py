"""Finds the sentences, in Markdown or plain text, that could hold a claim or a piece of advice."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .folding import UNSPACED
from .rewriting import Span

_FEWEST_WORDS = 4
_LONGEST = 300  # characters; a longer sentence is cut, or one quote would examine all of it
_SHORTEST_WRAPPED = 50

_LINE = r"[^\r\n]*(?:\r\n?|\n|\Z)"
_LINE_MARKS = r"(?:[ \t>•◦▪‣●]|(?:[-+*]|\(?\d{1,3}[.)]|\[[ xX]\])(?=\s))*"
_FENCE = r"(`{3,})[^`]*|(~{3,}).*"
_RULE = r"[-=_*:|+ \t]{3,}"
_HEADING = r"#{1,6}(?:\s.*)?|<h[1-6]\b.*|(\*\*|__)[^*_]*[^*_.!。！]\1"

_CLOSERS = "\"'”’»」』)）]*_"
_CLOSED = f"[{re.escape(_CLOSERS)}]*"
# Code and links' addresses are matched only to be passed over.
_END = (
    r"`[^`\n]{1,200}`|\]\([^\s()]*\)"
    rf"|(?P<stop>[。！？؟।]+|[.!?…]+){_CLOSED}(?:\[\^?\d{{1,3}}\])*"
)
_BEFORE_A_NAME = (
    r"(?:mrs?|ms|dr|prof|st|mt|sr|sra|mme|vs|cf|approx|ca|incl|excl|esp|bzw|ggf|vgl"
    r"|(?-i:[A-Z]|Rep|Sen|Gov|Gen|Rev|Lt|Col|Sgt|Capt)|(?![ap]\.m$)(?:[^\W\d]{1,2}\.)+[^\W\d])"
)
_MAY_END = (
    r"(?:etc|al|inc|ltd|co|corp|jr|no|nr|figs?|eq|vol|ch|sec|pp?|v|dept|est|min|max|hrs?|oz|lbs?|ft"
    r"|tsp|tbsp|ave|rd|usw|[ap]\.m|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tue|wed|thu"
    r"|fri|sat|sun)"
)


class _Block(NamedTuple):
    """A paragraph, list item, table row or heading, without the marks that open it."""

    start: int
    end: int
    is_title: bool = False
    is_row: bool = False


def statements(text: str) -> list[Span]:
    """The spans of the sentences, list items and table rows that say something.

    Headings, code, table headers, questions, lead-ins and fragments of under four words do not.
    """
    found = []
    for block in _blocks(text):
        if block.is_title:
            continue
        sentences = [(block.start, block.end)] if block.is_row else _sentences(text, block)
        pieces = (piece for sentence in sentences for piece in _pieces(text, *sentence))
        found += [(start, end) for start, end in pieces if _is_statement(text[start:end])]
    return found


def has_question(text: str) -> bool:
    """Whether a sentence outside code asks something."""
    spans = (span for block in _blocks(text) for span in _sentences(text, block))
    return any(_is_question(text[start:end]) for start, end in spans)


def _is_question(sentence: str) -> bool:
    """One that ends by quoting a question does not ask it."""
    bare = sentence.rstrip("*_)）]")
    if bare.lstrip("*_(").startswith(tuple("\"'“‘«「『")):
        bare = bare.rstrip(_CLOSERS)
    asks = bare.rstrip("!！").endswith(("?", "？", "؟", "か。", "吗。"))
    return asks and any(map(str.isalnum, bare))


def _is_statement(sentence: str) -> bool:
    leads_in = sentence.rstrip("*_").endswith((":", "："))
    return not leads_in and not _is_question(sentence) and _words(sentence) >= _FEWEST_WORDS


def _words(sentence: str) -> float:
    """A word is taken to be 1.5 characters of Han or kana, or 4 of Thai and its neighbours."""
    unspaced = [] if sentence.isascii() else re.findall(f"[{UNSPACED}]", sentence)
    spaced = re.sub(f"[{UNSPACED}]", " ", sentence) if unspaced else sentence
    words = sum(any(map(str.isalnum, word)) for word in spaced.replace("|", " ").split())
    wide: int = sum(character >= "\u3000" for character in unspaced)
    return words + wide / 1.5 + (len(unspaced) - wide) / 4


def _lines(text: str) -> Iterator[tuple[str, int, str]]:
    """Each line's opening marks, where the rest starts, and the rest. Code is a blank line."""
    fence = ""
    for line in re.finditer(f"({_LINE_MARKS})({_LINE})", text):
        marks, rest = line[1], line[2].rstrip()
        if fence:
            if rest.startswith(fence) and not rest.strip(fence[0]):
                fence = ""
        elif opening := re.fullmatch(_FENCE, rest):
            fence = opening[1] or opening[2]
        else:
            yield marks, line.start(2), rest
            continue
        yield "", line.start(2), ""


def _blocks(text: str) -> Iterator[_Block]:
    block, previous = None, ""
    for marks, start, rest in _lines(text):
        is_rule, end = bool(re.fullmatch(_RULE, rest)), start + len(rest)
        is_row = rest.startswith("|") or " | " in rest
        if block and not is_row and not block.is_title and _is_wrapped(previous, marks, rest):
            block = block._replace(end=end)
        else:
            if block:
                yield block._replace(is_title=True) if is_rule and _heads(previous, rest) else block
            is_title = bool(re.fullmatch(_HEADING, rest)) and not marks.strip(" \t>")
            block = _Block(start, end, is_title, is_row) if rest and not is_rule else None
        previous = rest
    if block:
        yield block


def _is_wrapped(previous: str, marks: str, rest: str) -> bool:
    return len(previous) >= _SHORTEST_WRAPPED and not marks.strip(" \t>") and rest[:1].islower()


def _heads(line: str, rule: str) -> bool:
    """Whether the rule makes the line above it a table's header, or a heading."""
    if "|" in rule:
        return "-" in rule
    return set(rule) in ({"-"}, {"="}) and not line.endswith(tuple(".!。！|"))


def _sentences(text: str, block: _Block) -> Iterator[Span]:
    start = block.start
    for match in re.compile(_END).finditer(text, block.start, block.end):
        if match["stop"] and _ends_sentence(match, block.end):
            yield _stripped(text, start, match.end())
            start = match.end()
    if text[start : block.end].strip():
        yield _stripped(text, start, block.end)


def _ends_sentence(match: re.Match[str], end: int) -> bool:
    text, stop = match.string, match["stop"]
    after = text[match.end() : min(end, match.end() + 8)]
    before = text[max(match.start() - 12, 0) : match.start()]
    if stop[0] in "。！？؟।":
        return match[0] == stop or match[0][-1] not in "」』）"
    if after[:1].strip():
        return stop != "." and not after.isascii() and bool(re.match(f"[{UNSPACED}]", after))
    goes_on = after.lstrip()[:1]
    if match[0] not in (".", "?", "!") and goes_on.islower():
        return False  # after an ellipsis, or a quotation
    if stop != ".":
        return True
    word = re.split(r"[^\w.']", before)[-1]
    if re.fullmatch(_BEFORE_A_NAME, word, re.IGNORECASE):
        return False
    return goes_on.isupper() or not re.fullmatch(_MAY_END, word, re.IGNORECASE)


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """Of about one size, cut at spaces where there are any."""
    while (count := -(-(end - start) // _LONGEST)) > 1:
        latest = start + (end - start) // count
        space = text.rfind(" ", (start + latest) // 2, latest)
        cut = space if space >= 0 else latest
        yield _stripped(text, start, cut)
        start = cut
    yield _stripped(text, start, end)


def _stripped(text: str, start: int, end: int) -> Span:
    passage = text[start:end].lstrip()
    return end - len(passage), end - len(passage) + len(passage.rstrip())
