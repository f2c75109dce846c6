"""Maps one check of evals.json or promptfoo onto a draft."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...formats.records import Record
from .draft import CRITERION, FORBIDDEN, Draft, Unmappable, as_text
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
    add_assertion(draft, given, not (isinstance(given, str) and _PROHIBITION.match(given)))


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
    if isinstance(value, str) and re.search(r"^(?:file://|package:)|\{\{.*\}\}", value):
        raise Unmappable("takes its value from a file or a template")
    if kind in _COMPARED and isinstance(value, str) and not (negated or draft.answer):
        draft.answer, draft.is_answer_checked = value.strip(), True
    elif checks := list(_checks(kind, value, record, negated)):
        record.take("text", "description")
        prefix = _NOT if negated else ""
        draft.add_checks([{**check, "type": prefix + check["type"]} for check in checks])
    else:
        _add_judged(draft, record, value if kind in _JUDGED else None, negated)
        if kind not in _JUDGED:
            record.rest |= {"type": spelt, **({} if value is None else {"value": value})}


def _add_judged(draft: Draft, record: Record, value: Any, negated: bool) -> None:
    value = value or record.take("text", "description", "assertion", "criterion", "check")
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise Unmappable("has no counterpart here")
    for text in texts:
        add_expectation(draft, text, negated)


def _checks(kind: str, value: Any, record: Record, negated: bool) -> Iterator[dict[str, Any]]:
    if kind == "file_exists":
        yield file_exists(record.take("path", "file") or value)
    elif kind == "is_json":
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
        yield from ({**check, **place} for check in _on_text(kind, value, record, negated))


def _on_text(kind: str, value: Any, record: Record, negated: bool) -> Iterator[dict[str, Any]]:
    match = _CONTAINS.fullmatch(kind)
    if kind in _REGEX:
        yield {"type": "regex", **regex_keys(value, record.take("flags"))}
        return
    if not match:
        yield {"type": "regex", "pattern": rf"\A\s*{re.escape(as_text(value))}"}
        return
    any_case = bool(match[1]) or record.take("case_sensitive") is False
    if match[2] and isinstance(value, str):
        value = [part.strip() for part in value.split(",") if part.strip()]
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
    """A `file_exists` oracle. `**/` becomes `*`, which already spans any number of folders."""
    return {"type": "file_exists", "path": path and as_text(path).replace("**/", "*")}


def in_file(path: Any) -> dict[str, Any]:
    if path is not None and "*" in as_text(path):
        raise Unmappable("reads whichever files fit a pattern, and a check reads one")
    return {} if path is None else {"file": path}
