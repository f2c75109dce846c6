"""Maps one check of evals.json or promptfoo onto a draft."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...formats.records import Record
from .draft import CRITERION, FORBIDDEN, Draft, Unmappable, as_text, quoted
from .patterns import regex_keys

_JUDGED = (
    *("", "semantic", "llm", "llm_rubric", "grade", "g_eval", "model_graded_closedqa"),
    *("agent_rubric", "trajectory:goal_success"),
)
_COMPARED = ("factuality", "model_graded_factuality", "similar")
_CODE = ("javascript", "python", "ruby", "fn", "eval", "webhook", "script", "command")
_CONTAINS = re.compile(r"(?:content_)?(i?)contains(?:_phrase|_(all|any))?")
_REGEX = ("regex", "contains_pattern", "content_regex")
_NOT = "not_"
_TEXTS = ("text", "description", "assertion", "criterion", "check")
_PART = re.compile(r'[\s,]*(?:"((?:[^"\\]|\\.|"")*)"\s*(?=,|\Z)|([^\s,"][^,]*)|\Z)', re.DOTALL)
_PROHIBITION = re.compile(
    r"(?i)\s*(?:(?:the )?(?:output|response|answer|reply|skill|agent|assistant|model|claude|it) )?"
    r"(?:(?:do|does|did|should|must|will|shall|may) (?:not|never)"
    r"|(?:do|does|did|should|must|wo)n['’]t|never|no|avoids?) "
)


def add_expectation(draft: Draft, text: str, forbidden: bool = False) -> None:
    """Add an expectation, word for word, as a criterion or a forbidden claim."""
    draft.statements.append((FORBIDDEN if forbidden else CRITERION, text.strip()))


def add_must_not(draft: Draft, given: Any) -> None:
    """Add an entry of `must_not`. One with its own "not", as "Never guesses", is a criterion."""
    text = Record(given).take(*_TEXTS) if isinstance(given, dict) and "type" not in given else given
    add_assertion(draft, given, not (isinstance(text, str) and _PROHIBITION.match(text)))


def is_code(kind: str) -> bool:
    return kind.lower().replace("-", "_").removeprefix(_NOT) in _CODE


def add_assertion(draft: Draft, given: Any, forbidden: bool = False, original: Any = None) -> None:
    """Add one assertion. If `given` was derived, `original` is what the file says, for messages."""
    original = given if original is None else original
    if isinstance(given, str):
        add_expectation(draft, given, forbidden)
        return
    record = Record(given if isinstance(given, dict) else {})
    label = record.take("id", "name", "metric")
    record.take("name")
    try:
        _add(draft, record, forbidden)
    except Unmappable as cause:
        draft.cannot_map(original, str(cause))
        return
    draft.note_rest(record.rest, original)
    if label is not None and not record.rest:
        draft.note("labelled_checks", original)


def _add(draft: Draft, record: Record, negated: bool) -> None:
    spelt = as_text(record.take("type") or "").strip()
    kind = spelt.lower().replace("-", "_")
    negated, kind = negated != kind.startswith(_NOT), kind.removeprefix(_NOT)
    value = record.take("value", "phrase", "pattern")
    if kind in _CODE or record.has("transform"):
        raise Unmappable("runs code")
    if kind in _COMPARED and isinstance(value, str) and not (negated or draft.answer):
        draft.answer, draft.is_answer_checked = value.strip(), True
    elif checks := list(_checks(kind, value, record, negated, draft)):
        record.take("text", "description")
        prefix = _NOT if negated else ""
        draft.add_checks([{**check, "type": prefix + check["type"]} for check in checks])
    else:
        text = Record(record.data).take(*_TEXTS)
        says_not = kind not in _JUDGED and isinstance(text, str) and _PROHIBITION.match(text)
        _add_judged(draft, record, value if kind in _JUDGED else None, negated and not says_not)
        if kind not in _JUDGED:
            record.rest |= {"type": spelt, **({} if value is None else {"value": value})}


def _parts(text: str, draft: Draft) -> list[str]:
    """A list in one text, as promptfoo splits it: at each comma outside double quotes."""
    parts, at = list[str](), 0
    while at < len(text):
        if not (match := _PART.match(text, at)):
            raise Unmappable("has a quote that is not closed, or text after one")
        inner = match[1] and re.sub(r'\\(["\\])|"(")', r"\1\2", match[1])
        parts, at = [*parts, inner or (match[2] or "").strip()], match.end()
    bare = re.sub(r'"[^"]*"', "", text)
    if re.search(r"\d,\d{3}(?!\d)|^\s*[\[']", bare):
        draft.problems.append(
            f"{quoted(text)} is split at each comma, as promptfoo does: {quoted(parts)}. "
            "Put a value that holds a comma in double quotes."
        )
    return list(filter(None, parts))


def _add_judged(draft: Draft, record: Record, value: Any, negated: bool) -> None:
    value = value or record.take(*_TEXTS)
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise Unmappable("has no counterpart here")
    for text in texts:
        add_expectation(draft, text, negated)


def _checks(
    kind: str, value: Any, record: Record, negated: bool, draft: Draft
) -> Iterator[dict[str, Any]]:
    if kind == "file_exists":
        yield file_exists(record.take("path", "file") or value)
    elif kind == "is_json":
        if isinstance(value, str):
            raise Unmappable("has a text for its schema")
        yield {"type": "json_shape", **({} if value is None else {"schema": value})}
    elif kind == "equals" and value is not None:
        yield {"type": "equals", "value": value.strip() if isinstance(value, str) else value}
    elif kind == "word_count" and value is not None:
        bounds = value if isinstance(value, dict) else {"min": value, "max": value}
        yield {**bounds, "type": "length", "unit": "words"}
    elif kind in (*_REGEX, "starts_with") or _CONTAINS.fullmatch(kind):
        if value is None and (value := record.take("text")) is None:
            raise Unmappable("does not say what to look for")
        place = in_file(record.take("path", "file"))
        yield from ({**check, **place} for check in _on_text(kind, value, record, negated, draft))


def _on_text(
    kind: str, value: Any, record: Record, negated: bool, draft: Draft
) -> Iterator[dict[str, Any]]:
    match = _CONTAINS.fullmatch(kind)
    if kind in _REGEX:
        yield {"type": "regex", **regex_keys(value, record.take("flags"))}
        return
    if not match:
        yield {"type": "regex", "pattern": rf"\A\s*{re.escape(as_text(value))}"}
        return
    any_case = bool(match[1]) or record.take("case_sensitive") is False
    if match[2] and isinstance(value, str):
        value = _parts(value, draft)
    texts = list(map(as_text, value if isinstance(value, list) else [value]))
    if match[2] == "any" and texts and all(texts):
        pattern = "|".join(map(re.escape, texts))
        yield {"type": "regex", **regex_keys(pattern, "i" if any_case else "")}
    elif match[2] == "all" and negated:
        raise Unmappable("has no counterpart here")
    else:
        case = {"ignore_case": True} if any_case else {}
        yield from ({"type": "contains", "value": text, **case} for text in texts)


def file_exists(path: Any) -> dict[str, Any]:
    return {"type": "file_exists", "path": path and as_text(path)}


def in_file(path: Any) -> dict[str, Any]:
    if path is not None and "*" in as_text(path):
        raise Unmappable("reads whichever files fit a pattern, and a check reads one")
    return {} if path is None else {"file": path}
