"""Multi-turn cases. The ragas files are as ragas 0.4.3 writes them."""

import csv
import io
import json

import pytest

from aissert.formats.fields import Diagnostics
from aissert.suites.cases.source import read_source

SAID, OUTCOME = ["Book a table.", "Friday, it's late."], "A table is booked for Friday."
RAGAS = [
    {"content": SAID[0], "type": "human"},
    {"content": "Which day?", "type": "ai"},
    {"content": SAID[1], "type": "human"},
    {"content": "", "type": "ai", "tool_calls": [{"name": "book", "args": {"day": "Friday"}}]},
    {"content": "Booked.", "type": "tool"},
]
TURNS = [
    {"role": "user", "content": SAID[0], "user_id": None},
    {"role": "assistant", "content": "Which day?", "user_id": None},
    {"role": "user", "content": SAID[1], "user_id": None},
]
DEEPEVAL = {"scenario": "Ann wants a table.", "turns": TURNS, "expected_outcome": OUTCOME}


def table(row):
    text = io.StringIO()
    csv.writer(text).writerows([row.keys(), row.values()])
    return text.getvalue()


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    source = read_source(tmp_path / name, Diagnostics())
    (draft,) = source.drafts
    return source.dialect, draft


@pytest.mark.parametrize(
    ("tool", "name", "text"),
    [
        ("ragas", "a.jsonl", json.dumps({"user_input": RAGAS, "reference": OUTCOME})),
        ("ragas", "a.csv", table({"user_input": RAGAS, "reference": OUTCOME})),
        ("deepeval", "a.json", json.dumps([DEEPEVAL])),
        ("deepeval", "a.jsonl", json.dumps(DEEPEVAL)),
        ("deepeval", "a.csv", table({**DEEPEVAL, "turns": json.dumps(TURNS)})),
    ],
)
def test_the_users_messages_become_turns_and_the_outcome_a_criterion(tmp_path, tool, name, text):
    dialect, draft = read(tmp_path, name, text)
    made = draft.to_json()
    assert (dialect, [made["input"]["snapshot"], *made["turns"]]) == (tool, SAID)
    assert [criterion["text"] for criterion in made["criteria"]] == [OUTCOME] and not draft.answer


def test_a_scenario_with_no_turns_gets_a_simulated_user(tmp_path):
    golden = {**DEEPEVAL, "turns": None, "user_description": "A vegan."}
    _, draft = read(tmp_path, "a.json", json.dumps([golden]))
    user = {"goal": "Ann wants a table.", "knows": [{"id": "who", "text": "A vegan."}]}
    assert draft.to_json()["user"] == user and "no first message" in draft.problems[0]


def test_a_cell_that_only_looks_like_a_list_is_the_input_as_it_stands(tmp_path):
    cell = '[{{"name": "Ann"}}]'
    _, draft = read(tmp_path, "a.csv", table({"input": cell, "expected_output": "A greeting."}))
    assert (draft.snapshot, draft.answer) == (cell, "A greeting.")
