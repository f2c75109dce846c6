"""Maps a case of evals.json, ragas, deepeval or promptfoo. One file may mix their spellings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...formats.records import ANSWERS, Columns, Record
from . import promptfoo
from .assertions import add_assertion, add_must_not
from .attachments import attach
from .conversations import add_conversation, is_deepevals
from .draft import Draft, as_text
from .owners import SkillNames, take_label

_LABELS = ("name", "eval_name", "slug", "__description")
_OUTPUTS = ("answer", "output", "response", "actual_output")
_CONTEXTS = ("retrieved_contexts", "contexts", "reference_contexts", "context", "retrieval_context")
_CHECKS = ("expectations", "assertions", "expected_behavior")


@dataclass(frozen=True)
class SharedSettings:
    """What a file's cases share."""

    file: Path
    names: SkillNames
    roots: Sequence[Path]
    config: promptfoo.PromptfooConfig
    columns: Columns


def dialect_of(record: Record) -> str:
    if promptfoo.is_promptfoo(record):
        return "promptfoo"
    if record.has(
        "should_trigger", "expected_skill", "must_not", "prompt", "task", "assert", *_CHECKS
    ):
        return "evals.json"
    if is_deepevals(record):
        return "deepeval"
    if record.has("user_input", "question"):
        return "ragas"
    is_deepeval = record.has("expected_output", "actual_output", *_CONTEXTS)
    return "deepeval" if record.has("input") and is_deepeval else "a list of cases"


def has_checks(record: Record) -> bool:
    """Whether it is a case for `eval`, and not only a query."""
    return record.has("must_not", "assert", *_CHECKS, *ANSWERS)


def map_case(record: Record, setting: SharedSettings, folder: Path) -> list[Draft]:
    """A case as drafts, usually one. Their ids are as the case gives them, and may be blank."""
    columns, config = setting.columns, setting.config
    given = record.take(columns.input) if columns.input else None
    is_test = promptfoo.is_promptfoo(record) or (record.is_row and config.is_given)
    is_named = bool(columns.answer or not is_test or record.has("vars"))
    answer = _take_answer(record, columns) if is_named else None
    variables = promptfoo.take_columns(record, config)
    given_id, label = record.take("id", "eval_id"), _text(record.take(*_LABELS))
    name = _text(
        int(given_id) if isinstance(given_id, Decimal) and given_id == int(given_id) else given_id
    )
    draft = Draft(record.place, name or label, key=label, answer=_text(answer))
    add_tags(draft, record)
    if is_test:
        draft.key = draft.key or _text(record.take("description"))
        draft.snapshot = _text(given)
    else:
        _add_input(draft, record, given or record.take(*columns.inputs))
    for name in _CHECKS:
        for given in record.take_list(name):
            add_assertion(draft, given)
    for given in record.take_list("must_not"):
        add_must_not(draft, given)
    for given in record.take_list("files"):
        attach(draft, given, setting.roots, [setting.file])
    draft.fires = take_label(record, setting.names)
    drafts = [draft]
    if is_test or config.is_given or record.has("assert"):
        drafts = [
            *promptfoo.drafts_of_test(draft, record, variables, config, setting.names, folder)
        ]
    for draft in drafts:
        draft.extras |= record.rest
    return drafts


def _take_answer(record: Record, columns: Columns) -> Any:
    """ragas's `ground_truths` is a list, also in a table's cell."""
    if columns.answer:
        return record.take(columns.answer)
    answer = record.take(
        *(name for name in _answer_names(record, columns) if name != "ground_truths")
    )
    return record.take_list("ground_truths", None) if answer is None else answer


def _answer_names(record: Record, columns: Columns) -> tuple[str, ...]:
    """The keys that may hold the answer. Outputs count only if there is no column of references."""
    if columns.outputs_are_good and not record.has(*ANSWERS):
        return tuple(filter(record.has, _OUTPUTS))[:1]
    return ANSWERS


def add_tags(draft: Draft, record: Record) -> None:
    if tags := [as_text(tag).strip() for tag in record.take_list("tags", ",")]:
        draft.settings["tags"] = tags


def _text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "\n".join(value)
    return "" if value is None else as_text(value).strip()


def _add_input(draft: Draft, record: Record, given: Any) -> None:
    if not add_conversation(draft, record, given):
        draft.snapshot = _text(given)
        if isinstance(given, (list, dict)):
            draft.problems.append(
                "the input is not one text, so the skill is given it all at once."
            )
    joint = "|" if record.has("input", "scenario") else None  # only deepeval joins a list in a cell
    passages = (passage for name in _CONTEXTS for passage in record.take_list(name, joint))
    draft.context = list(dict.fromkeys(filter(None, map(_text, passages))))
