"""The shape of each judge's reply."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.request import CRITERIA_JUDGE, EXTRACTOR, PRECISION, RECALL, USER

VERDICTS = {
    PRECISION: ("supported", "unsupported"),
    RECALL: ("covered", "missing"),
    CRITERIA_JUDGE: ("covered", "missing"),
}
ADVICE = "advice"
TELL, CHOOSE, AGREE, UNKNOWN, STOP = ACTIONS = ("tell", "choose", "agree", "unknown", "stop")
_STRING, _FLAG = {"type": "string"}, {"type": "boolean"}
_QUOTES = {"type": "array", "items": _STRING}
# A program that was written before these keys leaves them out.
OPTIONAL = ("kind", "contradicted", "absence")


def closed_object(**properties: object) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _entry(**properties: object) -> dict[str, Any]:
    required = [name for name in properties if name not in OPTIONAL]
    return {**closed_object(**properties), "required": required}


def _verdicts(judge: str, ids: Sequence[str] = ()) -> dict[str, Any]:
    entry = _entry(
        id={**_STRING, "enum": ids} if ids else _STRING,
        reason=_STRING,
        **({"absence": _FLAG} if judge == CRITERIA_JUDGE else {}),
        quotes=_QUOTES,
        verdict={"type": "string", "enum": list(VERDICTS[judge])},
        **({"contradicted": _FLAG} if judge == PRECISION else {}),
    )
    length = {"minItems": len(ids), "maxItems": len(ids)} if ids else {}
    return closed_object(verdicts={"type": "array", "items": entry, **length})


_FACT = _entry(text=_STRING, quotes=_QUOTES, kind={**_STRING, "enum": ["fact", ADVICE]})
SCHEMAS = {
    EXTRACTOR: closed_object(facts={"type": "array", "items": _FACT}),
    USER: closed_object(action={**_STRING, "enum": list(ACTIONS)}, ids=_QUOTES, quote=_STRING),
    **{judge: _verdicts(judge) for judge in VERDICTS},
}


def exact_schema(judge: str, payload: Mapping[str, Any]) -> dict[str, Any] | None:
    """Small models, left free, stop after a verdict or two, or invent ids."""
    if judge not in VERDICTS:
        return None
    return _verdicts(judge, [fact["id"] for fact in payload["facts"]])


def allows(schema: Mapping[str, Any] | None, key: str) -> bool:
    """Whether a stored request's judge could give that key on a verdict."""
    return bool(schema and key in schema["properties"]["verdicts"]["items"]["properties"])
