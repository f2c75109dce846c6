"""promptfoo's assertions as it reads them: from a cell, a template, or after a transform."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...formats.jsonfile import parse_json
from ...formats.records import Record
from ...formats.table import fold_name
from ...formats.yamlfile import parse_yaml
from .assertions import add_assertion, is_code
from .draft import Draft, Unmappable, as_text, quoted
from .patterns import with_ascii_words
from .promptfoo_files import LinkedFiles, is_link

_TYPES = (
    *("equals", "regex", "starts-with", "word-count", "llm-rubric", "grade", "agent-rubric"),
    *(f"{case}contains{many}" for case in ("", "i") for many in ("", "-all", "-any")),
    *(f"{how}-{form}" for how in ("is", "contains") for form in ("json", "xml", "html", "sql")),
    *("javascript", "python", "ruby", "fn", "eval", "webhook", "skill-used", "is-refusal"),
    *("factuality", "model-graded-factuality", "model-graded-closedqa", "g-eval", "similar"),
    *("answer-relevance", "conversation-relevance", "classifier", "moderation", "guardrails"),
    *("bleu", "gleu", "meteor", "rouge-n", "levenshtein", "pi", "perplexity", "perplexity-score"),
    *("cost", "latency", "finish-reason", "tool-call-f1", "search-rubric"),
)
_FAMILIES = ("context-", "trace-", "is-valid-", "trajectory:")
_CELL = re.compile(r"(?s)(not-)?((?:trajectory:)?[\w-]+)(?:\(([\d.]+)\))? *(?::(?!//)(.*))?")
_TEMPLATE = re.compile(
    r"(?s)\{%-?\s*raw\s*-?%\}(?P<raw>.*?)\{%-?\s*endraw\s*-?%\}|\{#.*?#\}"
    r"""|\{\{\s*(?:(?P<quote>["'])(?P<text>[^"'\\]*)(?P=quote)|(?P<name>[\w.]+))"""
    r"(?:\s*\|\s*(?P<filter>trim|safe|lower|upper))?\s*\}\}|(?P<other>\{[{%])"
)
_FILTERS: dict[str, Callable[[str], str]] = {
    "trim": str.strip,
    "lower": str.lower,
    "upper": str.upper,
}
_KEY = r"""\.(?!length\b|trim\()[A-Za-z_]\w*|\[(?:\d+|"[\w -]+"|'[\w -]+')\]"""
_TRANSFORM = re.compile(
    rf"\s*(?:return )?(?:(JSON\.parse\(output(?:\.trim\(\))?\))|output)"
    rf"((?:{_KEY})*)(\.trim\(\))?;?\s*"
)


def of_cell(cell: str, draft: Draft) -> dict[str, Any]:
    """`type: value`, if promptfoo has that type. Any other cell is the whole expected output."""
    if is_link(cell):
        return {"type": "equals", "value": cell}
    match = _CELL.fullmatch(cell)
    if match and (match[2] in _TYPES or match[2].startswith(_FAMILIES)):
        value = (match[4] or "").strip()
        is_literal = match[2] in ("equals", "contains", "icontains", "starts-with", "regex")
        if is_literal and re.fullmatch(r"""(["']).*\1""", value):
            draft.problems.append(f"{quoted(cell)} looks for the quotes too, as promptfoo does.")
        return {"type": (match[1] or "") + match[2], "threshold": match[3], "value": value}
    close = match and match[4] and difflib.get_close_matches(match[2].lower(), _TYPES, 1, 0.8)
    if close:
        draft.problems.append(
            f"{quoted(cell)} names no type, so the output must equal all of it, as in promptfoo. "
            f'Did you mean "{close[0]}"?'
        )
    return {"type": "equals", "value": cell}


def as_printed(value: Any) -> str:
    """As JavaScript prints it: 1.50 is "1.5"."""
    return f"{value.normalize():f}" if isinstance(value, Decimal) else as_text(value)


def rendered(template: str, variables: Mapping[str, Any]) -> str:
    def piece(match: re.Match[str]) -> str:
        if match["other"]:
            raise Unmappable("has a template that does more than name a variable")
        value = _looked_up(match["name"], variables) if match["name"] else match["text"]
        text = ",".join(map(as_printed, value)) if isinstance(value, list) else value
        text = (match["raw"] or "") if text is None else as_printed(text)
        return _FILTERS[match["filter"]](text) if match["filter"] in _FILTERS else text

    return _TEMPLATE.sub(piece, template)


def _looked_up(name: str, value: Any) -> Any:
    for step in name.split("."):
        members = value if isinstance(value, Mapping) else {}
        value = members.get(
            step, {fold_name(k): v for k, v in members.items()}.get(fold_name(step))
        )
    if value is None:
        raise Unmappable(f'needs the variable "{name}", which has no value')
    return value


def flattened(
    given: Sequence[Any], files: LinkedFiles, folder: Path, draft: Draft, seen: Sequence[str] = ()
) -> Iterator[Any]:
    """With the members of each linked file, and of each set in which all must hold."""
    for entry in given:
        try:
            if entry in seen:
                raise Unmappable("leads back to itself")
            value = files.value(entry, folder)
        except Unmappable as cause:
            draft.cannot_map(entry, str(cause))
            continue
        record = Record(value if isinstance(value, dict) else {})
        if record.take("type") == "assert-set" and not is_partial(record.take("threshold")):
            value = record.take_list("assert") if record.take("weight") != 0 else value
        if isinstance(value, list):
            yield from flattened(value, files, folder, draft, [*seen, *filter(is_link, [entry])])
        else:
            yield value


def is_partial(threshold: Any) -> bool:
    """Whether a score below full marks passes."""
    with suppress(ValueError, TypeError):
        return float(threshold) < 1
    return False


def add_check(
    draft: Draft,
    given: Any,
    original: Any,
    variables: Mapping[str, Any],
    transforms: Sequence[Any],
    files: LinkedFiles,
    folder: Path,
) -> None:
    """`transforms` are those of the provider and the test, which come before the check's own."""
    if not isinstance(given, dict):
        given = {"type": "llm-rubric", "value": given}
    check = dict(given)
    kind = as_text(check.get("type") or "")
    try:
        _refuse_unscored(kind, check)
        path = _path_of([*transforms, check.pop("transform", None)])
        check["value"] = _value(kind, files.value(check.get("value"), folder), variables, draft)
        if kind.removeprefix("not-") == "skill-used":
            raise Unmappable("asks whether a skill is chosen, which `aissert trigger` tests")
        if path is None:
            add_assertion(draft, check, original=original)
        elif kind == "equals" and check["value"] is not None:
            draft.add_checks([_equal_at(path, check["value"])])
        else:
            raise Unmappable('looks at a part of the output, which only "equals" can do here')
    except Unmappable as cause:
        draft.cannot_map(original, str(cause))


def _refuse_unscored(kind: str, check: Mapping[str, Any]) -> None:
    if "$ref" in check:
        raise Unmappable("refers to nothing that can be read")
    if is_code(kind):
        raise Unmappable("runs code")
    if check.get("weight") == 0:
        raise Unmappable("has the weight 0, so it passes whatever the output")
    if kind == "assert-set":
        raise Unmappable("needs only some of its members to hold")


def _value(kind: str, value: Any, variables: Mapping[str, Any], draft: Draft) -> Any:
    kind = kind.removeprefix("not-")
    if isinstance(value, list) and kind != "equals":
        return [_value(kind, member, variables, draft) for member in value]
    if isinstance(value, Decimal) and kind not in ("equals", "word-count"):
        if (text := as_printed(value)) != str(value):
            draft.problems.append(
                f"{value} is a number, which promptfoo reads as {text}. Quote it."
            )
        return text
    if not isinstance(value, str):
        return value
    if value.startswith("package:"):
        raise Unmappable("runs code")
    text = rendered(value, variables)
    if kind in ("is-json", "word-count"):
        try:
            return parse_yaml(text, "")
        except AissertError:
            raise Unmappable("has a value that is neither JSON nor YAML") from None
    return with_ascii_words(text) if kind == "regex" else text


def _path_of(transforms: Sequence[Any]) -> str | None:
    """The part of a JSON output that they pick, or None if they leave the text as it is."""
    path = None
    for transform in filter(None, transforms):
        match = _TRANSFORM.fullmatch(as_text(transform))
        if not match or (match[1] and path) or (match[2] and not (match[1] or path)):
            raise Unmappable(f"is for what the transform {quoted(transform)} makes of the output")
        if match[1] or path:
            path = (path or "$") + match[2]
    return path


def _equal_at(path: str, value: Any) -> dict[str, Any]:
    """promptfoo compares what both print as, so 7 equals "7"."""
    values: list[Any] = [value] if isinstance(value, (dict, list)) else [as_printed(value)]
    with suppress(AissertError):
        values += [parse_json(values[0], "")] if isinstance(values[0], str) else []
    if values[1:]:
        return {"type": "one_of", "path": path, "values": values}
    return {"type": "equals", "path": path, "value": values[0]}
